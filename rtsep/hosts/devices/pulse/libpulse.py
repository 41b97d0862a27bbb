"""The part of libpulse's stream interface that rtsep calls. pulsectl has no streams."""

import ctypes
import sys
from ctypes import c_char_p, c_int, c_uint8, c_uint32, c_void_p
from functools import cache
from typing import Any

import llvmlite.binding
from numba import types

_FILE = "libpulse.so.0"
CONTEXT_READY, STREAM_READY = 4, 2  # earlier states lead up to these, and later ones are ends
NO_AUTOSPAWN = 0x1
NO_REMIX, DONT_MOVE, ADJUST_LATENCY, EARLY_REQUESTS = 0x20, 0x200, 0x2000, 0x4000
FLOAT32 = 5 if sys.byteorder == "little" else 6
SERVER_CHOOSES = 2**32 - 1


class SampleSpec(ctypes.Structure):
    _fields_ = (("format", c_int), ("rate", c_uint32), ("channels", c_uint8))


class ChannelMap(ctypes.Structure):
    _fields_ = (("channels", c_uint8), ("map", c_int * 32))


class BufferAttr(ctypes.Structure):
    """In bytes."""

    _fields_ = tuple(
        (x, c_uint32) for x in ("maxlength", "tlength", "prebuf", "minreq", "fragsize")
    )


_PROTOTYPES: dict[str, tuple[Any, ...]] = {  # the result, then the arguments
    "mainloop_new": (c_void_p,),
    "mainloop_get_api": (c_void_p, c_void_p),
    "mainloop_wakeup": (None, c_void_p),
    "mainloop_free": (None, c_void_p),
    "proplist_from_string": (c_void_p, c_char_p),
    "proplist_free": (None, c_void_p),
    "context_new_with_proplist": (c_void_p, c_void_p, c_char_p, c_void_p),
    "context_connect": (c_int, c_void_p, c_char_p, c_int, c_void_p),
    "context_get_state": (c_int, c_void_p),
    "context_errno": (c_int, c_void_p),
    "context_disconnect": (None, c_void_p),
    "context_unref": (None, c_void_p),
    "strerror": (c_char_p, c_int),
    "stream_new": (c_void_p, c_void_p, c_char_p, c_void_p, c_void_p),
    "stream_connect_record": (c_int, c_void_p, c_char_p, c_void_p, c_int),
    "stream_connect_playback": (c_int, c_void_p, c_char_p, c_void_p, c_int, c_void_p, c_void_p),
    "stream_get_state": (c_int, c_void_p),
    "stream_get_buffer_attr": (ctypes.POINTER(BufferAttr), c_void_p),
    "stream_get_device_name": (c_char_p, c_void_p),
    "stream_get_device_index": (c_uint32, c_void_p),
    "stream_unref": (None, c_void_p),
}


@cache
def library() -> Any:
    """Call it before any kernel that uses the functions below."""
    loaded = ctypes.CDLL(_FILE)
    llvmlite.binding.load_library_permanently(_FILE)
    for name, (result, *arguments) in _PROTOTYPES.items():
        function = getattr(loaded, f"pa_{name}")
        function.restype, function.argtypes = result, arguments
    return loaded


def _for_kernels(name: str, result: Any, *arguments: Any) -> Any:
    """Bound by its symbol, so that the kernel can be cached."""
    return types.ExternalFunction(f"pa_{name}", result(*arguments))


_INT, _WORD = types.intc, types.intp  # a word is a pointer or a size
mainloop_prepare = _for_kernels("mainloop_prepare", _INT, _WORD, _INT)
mainloop_poll = _for_kernels("mainloop_poll", _INT, _WORD)
mainloop_dispatch = _for_kernels("mainloop_dispatch", _INT, _WORD)
rtclock_now = _for_kernels("rtclock_now", types.int64)
stream_get_state = _for_kernels("stream_get_state", _INT, _WORD)
stream_get_device_index = _for_kernels("stream_get_device_index", types.uint32, _WORD)
stream_get_underflow_index = _for_kernels("stream_get_underflow_index", types.int64, _WORD)
stream_peek = _for_kernels("stream_peek", _INT, _WORD, _WORD, _WORD)
stream_drop = _for_kernels("stream_drop", _INT, _WORD)
stream_writable_size = _for_kernels("stream_writable_size", _WORD, _WORD)
stream_write = _for_kernels("stream_write", _INT, _WORD, _WORD, _WORD, _WORD, types.int64, _INT)
