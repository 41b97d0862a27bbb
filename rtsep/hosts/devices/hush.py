"""Keeping C libraries off standard error: at a failure, PortAudio prints its source code there."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, suppress

_lock, _undo = threading.Lock(), ExitStack()
_holders = 0


def _redirect() -> None:
    with suppress(OSError), open(os.devnull, "wb") as nowhere:  # a window may have no stderr
        previous = os.dup(2)
        _undo.callback(os.close, previous)
        _undo.callback(os.dup2, previous, 2)
        if sys.stderr is sys.__stderr__:
            kept = _undo.enter_context(open(previous, "w", 1, errors="replace", closefd=False))  # noqa: SIM115
            _undo.enter_context(redirect_stderr(kept))
        os.dup2(nowhere.fileno(), 2)


@contextmanager
def hushed() -> Iterator[None]:
    """Only Python writes to standard error while any thread is in here."""
    global _holders
    with _lock:
        if not _holders:
            _redirect()
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _undo.close()
