"""A file's mix: the same file, with its sources at other levels."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from rtsep.errors import AudioError
from rtsep.io.blocks import silence
from rtsep.io.containers import is_cover, track_number
from rtsep.io.copying import companions, copyable
from rtsep.io.decoding import AudioFile
from rtsep.io.encoding import encoding_errors, write_file
from rtsep.io.formats import Encoding, mix_encoding
from rtsep.io.spool import Spool
from rtsep.io.tags import tags_of
from rtsep.offline.files import (
    FULL_SCALE,
    SEPARATING,
    Progress,
    Request,
    Written,
    decibels_down,
    part_of,
    played_back,
    separated,
)
from rtsep.offline.ledger import Run, read_ledger, record
from rtsep.output import Inputs, remove_abandoned, replacing

# A lossy codec's peaks come back higher than they went in. So they get room, and from where twice
# their height would clip, the result is decoded to make sure.
_LOSSY_CEILING, _CHECKED_FROM = 10 ** (-1 / 20), 0.5
_RETRY_CEILING = 10 ** (-0.5 / 20)
_REHEARSAL_SECONDS = 1
_NOUNS = {"audio": "sound track", "subtitle": "subtitle track", "data": "data track"}


def write_mix(
    path: Path,
    output: Path,
    request: Request,
    *,
    is_recorded: bool = False,
    inputs: Inputs | None = None,
    on_progress: Progress = lambda fraction: None,
) -> Written:
    """In the format that the suffix of `output` names. All of it is turned down if it would clip.

    With `is_recorded`, the folder's ledger keeps a later run from doing it again.
    """
    (inputs or Inputs([path])).check_not_among([output])
    earlier = read_ledger(output.parent).get(output.name)
    run = Run.of(path, request.settings) if is_recorded or earlier else None
    if run and run.repeats(earlier) and os.path.isfile(output) and not request.force:
        remove_abandoned(output.parent)
        return Written([output], is_new=False)
    with AudioFile(path, request.track) as audio:
        encoding = mix_encoding(output, audio)
        copied = copyable(audio, encoding.format, output)
        with (
            replacing(output, force=request.force) as temporary,
            encoding_errors(output, encoding),
            closing(Spool(audio.channels, output.parent)) as mix,
        ):
            # So that an hour's work does not end at a format that refuses it.
            blank = silence(_REHEARSAL_SECONDS * audio.sample_rate, audio.channels)
            write_file(temporary, encoding, audio, copied, blank, _REHEARSAL_SECONDS)
            names, blocks = separated(audio, request, part_of(on_progress, 0, SEPARATING))
            gains = request.gains(names)
            for stems in blocks:
                mix.append(np.einsum("s,sfc->fc", gains, stems))
            report = part_of(on_progress, SEPARATING, 1)
            gain = _write_unclipped(temporary, encoding, audio, copied, mix, report)
            notes = audio.notes
            if lost := ", ".join(_left_out(audio, temporary, output, encoding, copied)):
                notes.append(f"{output} is without the input's {lost}, which could not be kept.")
            if down_db := decibels_down(gain):
                notes.append(f"{output} is {down_db:.2f} dB down, or it would clip.")
            if run:
                record(output.parent, run, {output: temporary})
    return Written([output], notes)


def _write_unclipped(
    path: Path,
    encoding: Encoding,
    audio: AudioFile,
    copied: Mapping[int, bool],
    mix: Spool,
    on_progress: Progress,
) -> float:
    """Returns the gain that this took."""
    ceiling = _LOSSY_CEILING if encoding.is_lossy else FULL_SCALE
    gain = ceiling / max(mix.peak, ceiling)
    tracks = audio.container.streams.audio[: track_number(audio.track)]
    track = 1 + sum(each.index in copied for each in tracks)
    while True:
        write_file(path, encoding, audio, copied, played_back(mix, gain, on_progress))
        if not encoding.is_lossy or gain * mix.peak < _CHECKED_FROM:
            return gain
        peak = 0.0
        with suppress(AudioError), AudioFile(path, track) as written:  # too short to be known
            for block in written:
                on_progress(1)
                peak = max(peak, float(np.abs(block).max()))
        if peak <= 1:
            return gain
        gain *= _RETRY_CEILING / peak


def _left_out(
    audio: AudioFile, written: Path, output: Path, encoding: Encoding, copied: Mapping[int, bool]
) -> Iterator[str]:
    others = companions(audio, encoding.format)
    for kind, count in Counter(x.type for x in others if x.index not in copied).items():
        noun = _NOUNS.get(kind, kind)
        yield f"{count} {noun}s" if count > 1 else f"other {noun}" if kind == "audio" else noun
    with suppress(AudioError), AudioFile(written) as result:
        before, after = audio.container, result.container
        if sum(map(is_cover, before.streams)) > sum(map(is_cover, after.streams)):
            yield "cover art"
        if len(before.chapters()) > len(after.chapters()):
            yield "chapters"
        if output.suffix.lower() == audio.path.suffix.lower():  # other formats have other tags
            kept = {key.lower() for key in tags_of(result)}
            if lost := [key for key in tags_of(audio) if key.lower() not in kept]:
                yield f"tags ({', '.join(lost)})"
