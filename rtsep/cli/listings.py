"""`rtsep devices`, `rtsep presets` and `rtsep methods`."""

from dataclasses import asdict
from typing import Any

import click

from rtsep.cli.options import json_option
from rtsep.cli.terminal import complain, print_json, print_table, say
from rtsep.errors import PresetError


@click.command()
@json_option
def devices(as_json: bool) -> None:
    """List the sound devices."""
    from rtsep.hosts.devices.listing import list_devices

    found = list_devices()
    if as_json:
        print_json([asdict(device) for device in found])
    elif not found:
        say("No sound devices were found. `rtsep demo` and `rtsep separate` need none.")
    else:
        rows = [
            (
                device.number,
                device.name,
                f"{device.inputs or ''}{' (default)' * device.default_input}",
                f"{device.outputs or ''}{' (default)' * device.default_output}",
                f"{device.sample_rate} Hz",
                device.host_api,
            )
            for device in found
        ]
        print_table(("Number", "Name", "Inputs", "Outputs", "Rate", "Host"), rows)


def _describe(name: str) -> dict[str, Any]:
    from msgspec import to_builtins

    from rtsep.preset.library import load_preset, named_presets

    preset = load_preset(name)
    return {
        "name": name,
        "path": named_presets().get(name, name),
        "description": preset.description,
        "sources": preset.sources,
        "stages": preset.stages,
        "faders_db": preset.faders_db,
        "settings": to_builtins(preset.settings),
        "scores_db": preset.scores_db,
        "credits": preset.credits,
    }


def _print_details(report: dict[str, Any]) -> None:
    say(f"{report['path']}: {report['description'] or 'a taught preset'}")
    say(f"Stages: {', '.join(report['stages'])}")
    say(f"Settings: {', '.join(f'{name} {value:g}' for name, value in report['settings'].items())}")
    scores = {name: f"{score:+.1f} dB" for name, score in report["scores_db"].items()}
    faders = zip(report["sources"], report["faders_db"], strict=True)
    rows = [(name, f"{fader:g} dB", scores.get(name, "")) for name, fader in faders]
    print_table(("Source", "Fader", "Held-back SI-SDR gain"), rows)
    for line in report["credits"]:
        say(f"Learned from: {line}")


@click.command()
@click.argument("preset", required=False)
@json_option
def presets(preset: str | None, as_json: bool) -> None:
    """List the shipped and saved presets, or describe one."""
    from rtsep.preset.library import named_presets

    if preset:
        (print_json if as_json else _print_details)(_describe(preset))
        return
    reports = []
    for name in named_presets():
        try:
            reports.append(_describe(name))
        except PresetError as error:
            complain(str(error))
    if as_json:
        print_json(reports)
    else:
        rows = [
            (
                x["name"],
                ", ".join(x["sources"]),
                f"{x['settings']['latency_ms']:g} ms",
                x["description"],
            )
            for x in reports
        ]
        print_table(("Name", "Sources", "Latency", "Description"), rows)


@click.command()
@json_option
def methods(as_json: bool) -> None:
    """List the methods that need no preset."""
    from rtsep.offline.method import load_method, method_names

    found = sorted(((x, load_method(x)) for x in method_names()), key=lambda pair: pair[1].cue)
    if as_json:
        fields = "cue", "suits", "needs", "stems", "sources"
        print_json([{"name": name} | {x: getattr(each, x) for x in fields} for name, each in found])
    else:
        rows = [(name, each.cue, each.needs, each.suits) for name, each in found]
        print_table(("Name", "By", "Needs", "Suits"), rows)
