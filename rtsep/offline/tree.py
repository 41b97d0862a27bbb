"""Which files a command's arguments stand for, and where the result of each goes."""

import logging
import os
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path

from rtsep.errors import AudioError
from rtsep.io.decoding import files_under, is_audio
from rtsep.io.formats import own_suffix
from rtsep.offline.ledger import Run, content_of, place_of, read_ledger
from rtsep.offline.stem_folder import stems_in
from rtsep.output import file_names

_log = logging.getLogger(__name__)


def input_files(arguments: Iterable[Path], output: Path) -> dict[Path, Path]:
    """Each file, with its path from the folder that was given, or else its name.

    A folder stands for its audio files, but not for what earlier runs made of them.
    """
    named, found, others = {}, dict[Path, Path](), []
    target = Path(os.path.realpath(output))
    for argument in arguments:
        if not os.path.isdir(argument):
            named[argument] = Path(argument.name)
            continue
        is_inside = argument.resolve() in target.parents
        files = [x for x in files_under(argument) if not (is_inside and _is_under(x, target))]
        others += [path for path in files if not is_audio(path)]
        if not (audio := {path: path.relative_to(argument) for path in files if is_audio(path)}):
            outside = f" outside {output}" if is_inside and os.path.isdir(output) else ""
            raise AudioError(f"The folder {argument} holds no audio files{outside}.")
        found |= audio
    places, ledger_of = {place_of(path) for path in (*named, *found)}, cache(read_ledger)
    for path in list(found):
        run = ledger_of(path.parent).get(path.name)
        if run and (run.place in places or _is_under(path, target)):
            del found[path]
    if not named and not found:
        raise AudioError(f"{output} holds only the results of earlier runs; choose another output.")
    if others:
        kinds = ", ".join(sorted({path.suffix or path.name for path in others})[:8])
        _log.warning("Left out what is not audio or video by its name: %s.", kinds)
    return named | found


def _is_under(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path.parent)).is_relative_to(folder)


def output_paths(inputs: dict[Path, Path], output: Path, *, as_mixes: bool) -> dict[Path, Path]:
    """For each of `input_files`, a folder for its stems or a file for its mix.

    Where two inputs have one name, the first keeps it for good, and the other gets a number.
    """
    places, ledger_of = {place_of(path) for path in inputs}, cache(read_ledger)

    def owner(target: Path) -> Run | None:
        files = [target] if as_mixes else stems_in(target)
        runs = (ledger_of(x.parent).get(x.name) for x in files if os.path.exists(x))
        return next(filter(None, runs), None)

    def may_take(path: Path, target: Path) -> bool:
        if not (run := owner(target)) or run.place == place_of(path):
            return True
        with suppress(AudioError):  # which is reported when the file's turn comes
            return run.place not in places and run.content == content_of(path)  # it was moved
        return False

    outputs, taken = {}, set()
    for path, relative in inputs.items():
        names = _names(output, relative, own_suffix(path) if as_mixes else "")
        target = first = next(names)
        while _key(target) in taken or not may_take(path, target):
            target = next(names)
        if target != first:
            _log.warning("%s goes to %s, as %s is another input's.", path, target, first)
        outputs[path] = target
        taken.add(_key(target))
    return outputs


def _names(output: Path, relative: Path, suffix: str) -> Iterator[Path]:
    *folders, name = (file_names([part])[0] for part in (*relative.parent.parts, relative.stem))
    for number in count(1):
        yield output.joinpath(*folders, f"{name}-{number}{suffix}" if number > 1 else name + suffix)


def _key(path: Path) -> str:
    """The same for names that some system takes for one."""
    return unicodedata.normalize("NFC", str(path)).casefold()
