"""Running a method over a signal of any length, and refusing one that it cannot use."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from rtsep.errors import AudioError
from rtsep.offline.method import DISTINCT_DB, Method, Mixture, distinct_channels, load_method
from rtsep.offline.pieces import cut, join, piece_share
from rtsep.runtime.jit import Floats

_OVERLAP = 1 / 8  # of a piece: long enough for most sources to sound in it
_USUAL_FLOW = 2 * 48000  # samples a second
_ENOUGH_SECONDS = 10  # for a method to tell sources apart
_OTHERS = "`rtsep methods` lists those that need only one channel"


def blind_stems(
    name: str,
    sources: int | None,
    blocks: Iterable[Floats],
    sample_rate: int,
    channels: int,
    on_seconds: Callable[[float], None],
) -> Iterator[Floats]:
    """Blocks of stems. `on_seconds` hears how much of the signal is done."""
    method = load_method(name)
    length = round(_piece_seconds(method, sample_rate, channels, sources) * sample_rate)
    overlap = round(_OVERLAP * length)

    def separated() -> Iterator[Floats]:
        count, start, silences, tail = sources or method.sources, 0, [], None
        for piece in cut(blocks, length, overlap):
            if tail is None:
                _check_fit(name, method, piece, sample_rate)
            begins, lasts = start / sample_rate, len(piece) / sample_rate
            start += length - overlap
            if tail is None and not piece.any():  # the number of sources may not be known yet
                silences.append(piece.shape)
                continue

            def report(fraction: float, begins: float = begins, lasts: float = lasts) -> None:
                on_seconds(begins + fraction * lasts)

            stems = _separate(method, Mixture(piece, sample_rate, count, report))
            if tail is not None and not method.stems:
                stems = stems[_order_following(tail, stems[:, :overlap])]
            count, tail = len(stems), stems[:, -overlap:].copy()
            while silences:
                yield np.zeros((count, *silences.pop(0)), np.float32)
            yield stems
            del stems  # before the next piece needs the room
        yield from (np.zeros((count or 2, *shape), np.float32) for shape in silences)

    return join(separated(), overlap)


def with_positions(name: str, blocks: Iterable[Floats], sample_rate: int) -> Iterator[Floats]:
    """The same signal, once its first sound has shown that a live method can use it."""
    pieces = cut(blocks, round(load_method(name).piece_seconds * sample_rate), overlap=0)
    for piece in pieces:
        _check_positions(name, piece, sample_rate)
        yield piece
        if piece.any():
            yield from pieces


def _piece_seconds(method: Method, sample_rate: int, channels: int, sources: int | None) -> float:
    """Shorter where samples come faster, to spare memory. Demixing needs them all the more."""
    if method.min_channels > 1:
        return method.piece_seconds
    seconds = method.piece_seconds * min(max(_USUAL_FLOW / (sample_rate * channels), 1 / 3), 1)
    share = piece_share(sample_rate, channels, sources or method.sources or channels)
    return max(share * seconds, min(seconds, _ENOUGH_SECONDS))


def _separate(method: Method, mixture: Mixture) -> Floats:
    audio = mixture.audio
    level = np.float32(np.sqrt(np.mean(np.square(audio, dtype=np.float64))))
    if not level or (method.min_channels > 1 and distinct_channels(audio) < 2):
        assert mixture.sources  # such a piece is never the first to be separated
        return np.stack([audio, *np.zeros((mixture.sources - 1, *audio.shape), np.float32)])
    scaled = Mixture(audio / level, mixture.sample_rate, mixture.sources, mixture.report)
    stems = method.separate(scaled).astype(np.float32, copy=False)
    stems *= level
    return stems


def _order_following(before: Floats, after: Floats) -> list[int]:
    """Which of the new stems goes on with each of the old, judged where they overlap."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and only for long files

    likeness = np.tensordot(before, after, axes=([1, 2], [1, 2]))
    return list(linear_sum_assignment(likeness, maximize=True)[1])


def _check_fit(name: str, method: Method, audio: Floats, sample_rate: int) -> None:
    seconds, channels = len(audio) / sample_rate, audio.shape[1]
    if channels < method.min_channels:
        raise AudioError(f"{name} tells sources apart by position, and this is mono; {_OTHERS}.")
    if channels > method.max_channels:
        raise AudioError(f"{name} takes at most {method.max_channels} channels, not {channels}.")
    if seconds < method.min_seconds:
        raise AudioError(
            f"{name} needs at least {method.min_seconds:g} s of audio, and this is too short "
            f"({seconds:.2f} s)."
        )
    if method.min_channels > 1:
        _check_positions(name, audio, sample_rate)


def _check_positions(name: str, audio: Floats, sample_rate: int) -> None:
    if len(audio) > 1 and audio.any() and distinct_channels(audio) < 2:
        seconds = len(audio) / sample_rate
        dead = (audio.std(axis=0) < audio.std(axis=0).max() * 10 ** (DISTINCT_DB / 20)).any()
        cause = "only one channel has sound" if dead else "the channels are identical but for gain"
        raise AudioError(
            f"{name} tells sources apart by position, and for {seconds:.0f} s {cause}; {_OTHERS}."
        )
