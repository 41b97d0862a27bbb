"""Keeping sound where the file's timestamps put it."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import av

from rtsep.io.packets import Sound

# Timestamps are rounded, and some recorders' jitter. A step counts if it is larger than this and
# parts all the frames before it from all those after it.
_STEP_SECONDS, _WITNESSES = 0.008, 16
_DRIFT_SECONDS = 0.05  # by which timestamps may creep away from the count of samples
# Beyond these, the clock was set anew, as where two recordings are joined.
LONGEST_OVERLAP_SECONDS, LONGEST_GAP_SECONDS = 0.5, 3600
_MOST_LISTED = 3


def is_reset(step_seconds: float) -> bool:
    return not -LONGEST_OVERLAP_SECONDS <= step_seconds <= LONGEST_GAP_SECONDS


def clock_time(seconds: float) -> str:
    """Such as 0:02.03 or 1:15:00.00."""
    minutes, hundredths = divmod(round(100 * seconds), 6000)
    start = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{start}:{hundredths / 100:05.2f}"


class Timeline:
    """Where a track's sound belongs, and what was wrong with it. Times count from `origin`."""

    def __init__(self, origin: float, start: float = 0) -> None:
        self.origin = origin  # a timestamp, in seconds
        self.seconds = start  # placed so far
        self.resets: list[float] = []  # each jump of the file's clock that was left out
        self.gaps: list[tuple[float, float]] = []
        self.damage: list[tuple[float, float]] = []

    def place(self, sounds: Iterable[Sound]) -> Iterator[av.AudioFrame | float]:
        """Frames, and between them seconds to fill with silence, or if negative to leave out."""
        ahead = _with_offsets(sounds, self.origin + self.seconds)
        future = deque(islice(ahead, _WITNESSES))
        past, applied = deque[float](maxlen=_WITNESSES), 0.0
        while future:
            offset, sound = future[0]
            step = offset - applied
            if past and step:
                step = _lasting_step(past, future, applied)
            applied += step
            is_gap = step > _STEP_SECONDS and bool(past)
            if past and is_reset(step):
                self.resets.append(step)
                is_gap, step = False, 0.0
            begins, self.seconds = self.seconds, self.seconds + step + sound.seconds
            if sound.is_damaged:
                _add(self.damage, begins, self.seconds)
            elif is_gap:
                _add(self.gaps, begins, begins + step)
            if step:
                yield step
            yield sound.seconds if sound.frame is None else sound.frame
            past.append(future.popleft()[0])
            future.extend(islice(ahead, 1))

    def findings(self, has_timestamps: bool) -> Iterator[str]:
        """Each goes on from the file's name."""
        if self.damage:
            may_slip = not has_timestamps and self.damage[0][1] < self.seconds
            slip = (
                ", and with no timestamps to go by, what follows may be early" if may_slip else ""
            )
            yield f"is damaged {_listed(self.damage)}; what cannot be decoded became silence{slip}"
        if (leap := max(self.resets, default=0)) > 0:
            yield f"has a leap of {clock_time(leap)} in its timestamps, which was left out"
        if self.gaps:
            yield f"has no sound {_listed(self.gaps)}; silence keeps the rest in step"


def _with_offsets(sounds: Iterable[Sound], start: float) -> Iterator[tuple[float, Sound]]:
    """With how much later each is stamped than it would be if they all followed `start` closely."""
    offset = 0.0
    for sound in sounds:
        offset = offset if sound.start is None else sound.start - start
        yield offset, sound
        start += sound.seconds


def _lasting_step(past: deque[float], future: deque[tuple[float, Sound]], applied: float) -> float:
    if abs(future[0][0] - applied) <= _STEP_SECONDS:
        return 0
    offsets = [offset for offset, _ in future]
    low, high = min(offsets), max(offsets)
    if low - max(past) > _STEP_SECONDS or low - applied > _DRIFT_SECONDS:
        return low - applied
    if min(past) - high > _STEP_SECONDS or applied - high > _DRIFT_SECONDS:
        return high - applied
    return 0


def _add(spans: list[tuple[float, float]], start: float, end: float) -> None:
    if spans and start - spans[-1][1] < _STEP_SECONDS:
        start = spans.pop()[0]
    spans.append((start, end))


def _listed(spans: list[tuple[float, float]]) -> str:
    first = (f"from {clock_time(a)} to {clock_time(b)}" for a, b in spans[:_MOST_LISTED])
    more = [f"and in {len(spans) - _MOST_LISTED} more places"] if spans[_MOST_LISTED:] else []
    return ", ".join(chain(first, more))
