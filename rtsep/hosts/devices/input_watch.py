"""Noticing an unplugged microphone behind a sound server.

The server gives the stream another input without a word, and that may be the speakers' own sound.
"""

import os
from contextlib import ExitStack, suppress
from typing import Self

from rtsep.errors import DeviceError
from rtsep.hosts.devices import pulse


class InputWatch:
    """Enter it once the stream is open; `failure` is set if that must end. It needs pactl."""

    def __init__(self) -> None:
        self.failure: DeviceError | None = None
        self._source: str | None = None
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        with suppress(DeviceError):
            self._look()
            self._cleanup.enter_context(pulse.subscribed(self._on_event))
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def _on_event(self, event: str) -> None:
        if " on source" in event:
            with suppress(DeviceError):  # without a server the stream stalls, which is noticed
                self._look()

    def _look(self) -> None:
        """A move from an input that is still there is the user's choice."""
        own = (x.device for x in pulse.streams("source") if x.process == os.getpid())
        previous, self._source = self._source, next(own, self._source)
        if previous and not any(previous in row for row in pulse.table("sources")):
            self.failure = DeviceError(
                f"Lost the input {previous!r}; reconnect it and start again."
            )
