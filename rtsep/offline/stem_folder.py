"""A file's stems, in a folder that holds one run. They appear only once all are whole."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from rtsep.errors import OutputError
from rtsep.io.decoding import AudioFile, entries
from rtsep.io.encoding import Writer, encoding_errors, write_file
from rtsep.io.formats import Encoding, stem_encoding
from rtsep.io.spool import Spool
from rtsep.io.stem_files import stem_paths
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
from rtsep.output import Inputs, check_free, remove_abandoned, replacing
from rtsep.runtime.jit import Floats


def stems_in(folder: Path) -> list[Path]:
    """Or what could be taken for stems."""
    inside = entries(folder) if os.path.isdir(folder) else []
    return [x for x in inside if x.suffix.lower() in (".wav", ".flac") and os.path.isfile(x)]


def write_stems(
    path: Path,
    folder: Path,
    request: Request,
    suffix: str = ".wav",
    *,
    inputs: Inputs | None = None,
    on_progress: Progress = lambda fraction: None,
) -> Written:
    """Write `folder/<source>.wav` or `.flac`, for the sources that the faders leave on.

    Of an earlier run with the same input and settings, only the missing stems are written.
    """
    run, ledger = Run.of(path, (request.settings, suffix)), read_ledger(folder)
    present = stems_in(folder)
    kept = [x for x in present if not request.force and run.repeats(ledger.get(x.name))]
    if kept:
        run = ledger[kept[0].name]
        if len(kept) == len(run.files):
            remove_abandoned(folder)
            return Written([folder / name for name in run.files], is_new=False)
    others = [x for x in present if x not in kept and (x.name in ledger or not ledger)]

    def plan(names: tuple[str, ...]) -> dict[Path, int]:
        """The files, each with its source."""
        paths = {x.with_suffix(suffix): i for i, x in enumerate(stem_paths(folder, names))}
        wanted = {each: i for each, i in paths.items() if request.gains(names)[i]}
        (inputs or Inputs([path])).check_not_among([*wanted, *others])
        check_free(wanted.keys() - kept, request.force)
        _check_removable([x for x in others if x not in wanted], ledger, request.force)
        return wanted

    plan(request.possible_names)  # so that a refusal comes before the work
    with AudioFile(path, request.track) as audio, ExitStack() as stack:
        encoding, is_flac = stem_encoding(suffix, audio), suffix == ".flac"
        share = SEPARATING if is_flac else 1
        names, blocks = separated(audio, request, part_of(on_progress, 0, share))
        wanted, gains = plan(names), request.gains(names)
        files = {
            x: stack.enter_context(replacing(x, force=request.force)) if x not in kept else None
            for x in wanted
        }
        chosen = list(wanted.values())
        blocks = (block[chosen] * gains[chosen, None, None] for block in blocks)
        with encoding_errors(folder, encoding):
            if is_flac:
                report = part_of(on_progress, share, 1)
                gain = _write_flac(blocks, list(files.values()), folder, encoding, audio, report)
            else:
                gain = _write_wav(blocks, list(files.values()), encoding, audio)
        if stems_in(folder) != present:
            raise OutputError(f"Something else wrote to {folder} meanwhile; choose another output.")
        for each in others:  # first, so that no interruption leaves two runs together
            each.unlink()
        record(folder, run, {each: now for each, now in files.items() if now})
    notes = audio.notes
    if down_db := decibels_down(gain):
        notes.append(
            f"The stems of {path} are all {down_db:.2f} dB down, or FLAC would clip them; "
            "WAV keeps their level."
        )
    return Written(list(wanted), notes)


def _check_removable(stale: Iterable[Path], ledger: dict[str, Run], force: bool) -> None:
    """Only what rtsep wrote, and nobody has changed, is ever removed."""
    for path in stale:
        if path.name not in ledger or not ledger[path.name].wrote(path):
            raise OutputError(
                f"{path.parent} holds {path.name}, which would pass for a stem of this run; "
                "move it, or choose another output."
            )
        if not force:
            raise OutputError(
                f"{path.parent} holds the stems of another run; choose another output, or "
                "replace them (--force)."
            )


def _write_wav(
    blocks: Iterable[Floats], paths: Sequence[Path | None], encoding: Encoding, audio: AudioFile
) -> float:
    """Float never clips, so the gain is one."""
    with ExitStack() as stack:
        writers = {
            i: stack.enter_context(closing(Writer(path, encoding, audio, {})))
            for i, path in enumerate(paths)
            if path
        }
        for stems in blocks:
            for i, writer in writers.items():
                writer.write(stems[i])
        for writer in writers.values():
            writer.finish()
    return 1


def _write_flac(
    blocks: Iterable[Floats],
    paths: Sequence[Path | None],
    folder: Path,
    encoding: Encoding,
    audio: AudioFile,
    on_progress: Progress,
) -> float:
    """FLAC clips, so it is encoded once the peak of all stems is known. Returns their gain."""
    with ExitStack() as stack:
        spools = [stack.enter_context(closing(Spool(audio.channels, folder))) for _ in paths]
        for stems in blocks:
            for spool, stem in zip(spools, stems, strict=True):
                spool.append(stem)
        gain = FULL_SCALE / max(FULL_SCALE, *(spool.peak for spool in spools))
        for i, (spool, path) in enumerate(zip(spools, paths, strict=True)):
            if path:
                report = part_of(on_progress, i / len(paths), (i + 1) / len(paths))
                write_file(path, encoding, audio, {}, played_back(spool, gain, report))
    return gain
