"""The least of a LADSPA host, for what ffmpeg cannot be told to do."""

import ctypes
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_ulong, c_void_p
from pathlib import Path

import numpy as np

from rtsep.runtime.jit import Floats


class Descriptor(ctypes.Structure):
    _fields_ = (
        ("number", c_ulong),
        ("label", c_char_p),
        ("properties", c_int),
        ("texts", c_char_p * 3),
        ("port_count", c_ulong),
        ("port_kinds", c_void_p),
        ("port_names", POINTER(c_char_p)),
        ("hints_and_data", c_void_p * 2),
        ("instantiate", CFUNCTYPE(c_void_p, c_void_p, c_ulong)),
        ("connect", CFUNCTYPE(None, c_void_p, c_ulong, c_void_p)),
        ("activate", CFUNCTYPE(None, c_void_p)),
        ("run", CFUNCTYPE(None, c_void_p, c_ulong)),
        ("optional", c_void_p * 3),
        ("cleanup", CFUNCTYPE(None, c_void_p)),
    )


class Instance:
    """`controls` holds the gains in dB, and then the latency. `handle` is None if refused."""

    def __init__(self, path: Path, rate: int, channels: int) -> None:
        find = ctypes.CDLL(str(path)).ladspa_descriptor
        find.restype = POINTER(Descriptor)
        self.plugin = find(c_ulong(channels - 1)).contents
        self.handle = self.plugin.instantiate(ctypes.addressof(self.plugin), rate)
        self.controls = np.zeros(self.plugin.port_count - 2 * channels, np.float32)
        if self.handle:
            for i in range(len(self.controls)):
                self.plugin.connect(self.handle, 2 * channels + i, self.controls[i:].ctypes.data)
            self.plugin.activate(self.handle)

    def run(self, rows: Floats) -> None:
        """In place, on float32 (channels, frames)."""
        for port, row in enumerate([*rows, *rows]):
            self.plugin.connect(self.handle, port, row.ctypes.data)
        self.plugin.run(self.handle, rows.shape[1])

    def process(self, audio: Floats) -> Floats:
        """From (frames, channels) to the same."""
        rows = np.array(audio.T, np.float32, order="C")
        self.run(rows)
        return rows.T

    def __del__(self) -> None:
        if self.handle:
            self.plugin.cleanup(self.handle)
