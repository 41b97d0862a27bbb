"""`rtsep live`."""

from pathlib import Path

import click

from rtsep.cli.options import (
    PATH,
    force_option,
    gain_option,
    json_option,
    latency_option,
    mute_option,
    solo_option,
)
from rtsep.cli.streaming import chosen_preset, preset_or_method_options
from rtsep.cli.terminal import announce_compiling, complain, note, print_json, say


def _channels(_context: object, _option: object, text: str | None) -> tuple[int, ...]:
    try:
        return tuple(int(part) for part in text.split(",")) if text else ()
    except ValueError:
        raise click.BadParameter(f"write numbers such as 1,2, not {text!r}.") from None


@click.command()
@preset_or_method_options
@click.option(
    "-i",
    "--input",
    "source",
    metavar="DEVICE",
    help="A number or part of a name. [default: the system's]",
)
@click.option(
    "-o",
    "--output",
    "sink",
    metavar="DEVICE",
    help="Play the mix here, or on `default`. Use headphones.",
)
@click.option(
    "--virtual-mic", is_flag=True, help="Offer the mix to other programs as a microphone."
)
@click.option(
    "--stems-out", is_flag=True, help="Play each stem, before the mixer, on its own channels of -o."
)
@click.option(
    "--input-channels", callback=_channels, metavar="1,2", help="[default: the first two]"
)
@click.option("--rate", type=int, metavar="HZ", help="Sample rate. [default: the input's]")
@click.option("--block", type=int, default=128, show_default=True, help="Buffer size in frames.")
@latency_option
@solo_option
@mute_option
@gain_option
@click.option(
    "--record", type=PATH, metavar="DIR", help="Write DIR/<source>.wav, before the mixer."
)
@click.option(
    "--seconds",
    type=click.FloatRange(0, 1e9, min_open=True),
    metavar="N",
    help="Stop after this long.",
)
@force_option
@json_option
def live(
    preset: str | None,
    method: str | None,
    sources: int | None,
    source: str | None,
    sink: str | None,
    virtual_mic: bool,
    stems_out: bool,
    input_channels: tuple[int, ...],
    rate: int | None,
    block: int,
    latency_ms: float | None,
    solo: tuple[str, ...],
    mute: tuple[str, ...],
    gain: dict[str, float],
    record: Path | None,
    seconds: float | None,
    force: bool,
    as_json: bool,
) -> None:
    """Separate a microphone as it plays, until Ctrl-C.

    Nothing is played unless -o is given, because a microphone beside speakers howls.
    """
    if stems_out and sink is None:
        raise click.UsageError("--stems-out needs an output; give one with -o.")
    if stems_out and (solo or mute or gain) and not virtual_mic:
        raise click.UsageError("--stems-out bypasses the mixer; leave out the faders.")
    loaded = chosen_preset(preset, method, sources).with_latency(latency_ms)

    from contextlib import nullcontext
    from dataclasses import asdict

    from rtsep.cli.meters import introduction, stop_signals, summary, watch
    from rtsep.engine.mixer import Faders
    from rtsep.hosts.devices.hush import hushed
    from rtsep.hosts.devices.listing import find_device
    from rtsep.hosts.live import Live
    from rtsep.hosts.recorder import Recorder
    from rtsep.hosts.route import Route
    from rtsep.hosts.virtual_mic.choice import plan_virtual_mic
    from rtsep.hosts.virtual_mic.linux import remove_leftovers
    from rtsep.hosts.virtual_mic.mic import parting_warning

    faders = Faders(Faders.of(loaded).gains_db | gain, set(mute), set(solo))
    if not virtual_mic:
        remove_leftovers()  # one may be the default input
    sink_device = None if sink is None else find_device(sink, "output")
    source_device = find_device(source, "input")
    mic = plan_virtual_mic() if virtual_mic else None
    route = Route(
        source_device, sink_device, input_channels, rate, block, mic, stems_out, heals=virtual_mic
    )
    announce_compiling()
    session, recorder = Live(loaded, route, faders), None
    if record:
        recorder = Recorder(
            record, loaded.sources, session.controller.sample_rate, force=force, max_seconds=seconds
        )
        session.controller.add_listener(recorder.write)
    try:
        with hushed(), mic or nullcontext(), session, stop_signals() as stop:
            note(introduction(session))
            status = watch(session, seconds, stop)
            if mic and (programs := mic.listeners()):
                complain(parting_warning(programs))
    finally:
        if recorder:
            recorder.close()
    recorded = recorder.paths if recorder else []
    if as_json:
        print_json(asdict(status) | {"recorded": recorded})
    else:
        say(summary(status))
        if recorded:
            say(f"Recorded {', '.join(map(str, recorded))}")
    if session.failure:
        raise session.failure
