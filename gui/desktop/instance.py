"""One window for each user: a second start asks the first to show itself."""

from contextlib import suppress

from platformdirs import user_config_path
from PyQt5.QtCore import QLockFile

from rtsep.gui.widgets.enums import LockError


class Instance:
    """The lock and the request lie beside the settings, which two windows would both write."""

    def __init__(self) -> None:
        folder = user_config_path("rtsep", appauthor=False)
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        self._request, self._lock = folder / "window.show", QLockFile(str(folder / "window.lock"))
        self._lock.setStaleLockTime(0)  # only the end of its process makes it stale

    def claim(self) -> bool:
        """False if another has. Where no lock can be made, every start gets a window."""
        if self._lock.tryLock(0):
            self.take_request()  # one that a window did not live to see
            return True
        return self._lock.error() != LockError.LockFailedError

    def request_showing(self) -> None:
        with suppress(OSError):
            self._request.touch()

    def take_request(self) -> bool:
        try:
            self._request.unlink()
        except OSError:
            return False
        return True

    def release(self) -> None:
        self._lock.unlock()
