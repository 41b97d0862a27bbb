"""Cut the gathered audio down to about 50 MB of Opus, to train on a machine that is short of room.

Each recording gives one excerpt, so that as many talkers and sounds as possible remain.
"""

import shutil
import zlib
from collections.abc import Mapping
from fnmatch import fnmatch
from pathlib import Path

import av
import click
import numpy as np

from . import audio
from .split import is_validation

_KILOBITS = {16_000: 15, 48_000: 22}  # a second, by sample rate
_ROOM_SECONDS, _ROOM_KILOBITS = 0.9, 48
_VALIDATION_SHARE = 0.6  # of the seconds below

# The seconds kept of each recording, by the first pattern that matches it.
_VOICES = {
    "speech/librispeech/*": 150,
    "speech/commonvoice/*": 15,
    "speech/children/*": 14,
    "speech/asterisk/*": 70,
    "speech/fillets/*": 70,
    "speech/kerstin/*": 100,
    "speech/*": 20,
    "singing/pjs/*": 4,
    "singing/*": 20,
    "sung/*/*[0-4a-f]": 7,
    "called/*": 4,
    "whispered/*": 3,
    "cries/*": 5,
    "noise/blanket-*": 20,
    "noise/*-hz": 10,
    "noise/berklee-crowd/*": 12,
    "noise/esc10-*": 4,
    "noise/*": 2.6,
    "music/*": 2,
    "instruments/*": 2.5,
    "drums/*": 3,
}
_TALKERS = {
    "speech/librispeech/*": 110,
    "talkers/*": 14,
    "singing/*": 3,
    "sung/*/*[0-4a-f]": 5,
    "speech/commonvoice/*": 25,
    "speech/children/*": 20,
    "speech/*": 50,
    "noise/*-hz": 6,
    "noise/esc10-*": 3,
    "noise/berklee-crowd/*": 6,
    "noise/key*": 4,
    "noise/*": 2.2,
    "music/*[a-e]": 3,
    "instruments/*": 2,
    "drums/*": 2,
}
_SOUNDS = {
    "speech/librispeech/*": 14,
    "speech/commonvoice/*": 11,
    "speech/children/*[0-6]": 10,
    "speech/[!lc]*": 11,
    "singing/pjs/*[0-3]": 10,
    "singing/[!p]*": 20,
    "sung/*/*[0-2a-c]": 10,
    "instruments/*": 22,
    "solos/*": 10,
    "other/*": 16,
    "bass/*": 14,
    "drums/*": 12,
    "music/*[a-m]": 7,
    "noise/*-hz": 10,
    "noise/blanket-*": 14,
    "noise/esc*": 4,
    "noise/*": 5,
}
_MUSIC = {
    "singing/*": 40,
    "sung/*": 14,
    "called/*": 7,
    "speech/commonvoice/*[0-7]": 8,
    "speech/kerstin/*": 20,
    "songs/*": 15,
    "music/*": 16,
    "drums/*": 40,
    "bass/*": 40,
    "other/*": 60,
    "instruments/*": 16,
    "solos/program-[124-8]?/*": 6,
}
SELECTIONS: dict[str, Mapping[str, float]] = {
    "voices": _VOICES,
    "talkers": _TALKERS,
    "sounds": _SOUNDS,
    "music": _MUSIC,
}


def _write_opus(path: Path, clip: audio.Clip, kilobits: int | None = None) -> None:
    rate = 16_000 if clip.rate < 32_000 else 48_000
    samples = audio.resampled(clip, rate)
    samples *= np.float32(0.7 / (np.abs(samples).max() + 1e-9))
    frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
    frame.rate = rate
    # libsndfile refuses some files of a single Ogg page.
    paging = {"page_duration": str(round(1e6 * min(clip.seconds / 2, 2)))}
    with av.open(str(path), "w", options=paging) as container:
        options = {"frame_duration": "60", "compression_level": "6", "vbr": "constrained"}
        stream = container.add_stream("libopus", rate, options, layout="mono", format="flt")
        stream.bit_rate = 1000 * (kilobits or _KILOBITS[rate])
        container.mux(stream.encode(frame) + stream.encode(None))


def _excerpt(clip: audio.Clip, seconds: float, position: float, anywhere: bool) -> audio.Clip:
    """From `position`, 0 to 1; or, unless `anywhere`, from the louder of two such places."""
    size = min(round(seconds * clip.rate), len(clip.samples))
    starts = (round(x % 1 * (len(clip.samples) - size)) for x in (position, position + 0.5))
    first, second = (clip.samples[start : start + size] for start in starts)
    return audio.Clip(first if anywhere or 4 * first.var() > second.var() else second, clip.rate)


@click.command(help=__doc__)
@click.argument("selection", type=click.Choice(list(SELECTIONS)))
@click.argument("material", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option("--seed", default=0, help="Another seed takes other excerpts.")
def main(selection: str, material: Path, out: Path, seed: int) -> None:
    shutil.copytree(material / "microphones", out / "microphones", dirs_exist_ok=True)
    shutil.copy(material / "credits.json", out)
    for path in sorted(material.glob("*/*/*.flac")):
        name = path.relative_to(material).with_suffix("")
        target, top = out / f"{name}.opus", name.parts[0]
        lengths = (
            x for pattern, x in SELECTIONS[selection].items() if fnmatch(name.as_posix(), pattern)
        )
        seconds = _ROOM_SECONDS if top == "rooms" else next(lengths, 0)
        if not seconds or target.exists():
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        if top == "rooms":
            _write_opus(target, _excerpt(audio.read(path), seconds, 0, True), _ROOM_KILOBITS)
            continue
        seconds *= _VALIDATION_SHARE if is_validation(*name.parts) and seconds > 8 else 1
        key = name.parent if top == "songs" else name  # a song's stems stay in step
        position = zlib.crc32(key.as_posix().encode()) / 2**32 + 0.4 * seed
        _write_opus(target, _excerpt(audio.read(path), seconds, position, top == "songs"))


if __name__ == "__main__":
    main()
