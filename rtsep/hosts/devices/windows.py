"""What is particular to Windows, where PortAudio offers each device through four host APIs."""

import ctypes
import sys
from collections.abc import Iterable
from typing import Any

WASAPI = "Windows WASAPI"
# The first two add their own buffers to WASAPI's. The third shuts other programs out.
OLDER_APIS = ("MME", "Windows DirectSound", "Windows WDM-KS")


def preferred_api(apis: Iterable[dict[str, Any]]) -> dict[str, Any] | None:
    return next((api for api in apis if api["name"] == WASAPI and api["devices"]), None)


def open_com_to_every_thread() -> None:
    """WASAPI needs COM, which PortAudio starts only on the thread that loads it."""
    if sys.platform == "win32":
        ctypes.windll.ole32.CoIncrementMTAUsage(ctypes.byref(ctypes.c_void_p()))
