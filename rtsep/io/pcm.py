"""Raw samples, in the formats that ffmpeg names such as s16le and f32le."""

import re
from typing import NamedTuple

import numpy as np

from rtsep.errors import ParameterError
from rtsep.runtime.jit import Floats

_NAME = re.compile(r"[su]8|([su](16|24|32)|f(32|64))[lb]e")


class SampleFormat(NamedTuple):
    kind: str  # s, u or f: signed, unsigned or float
    width_bytes: int
    byte_order: int  # the step that walks a sample from its lowest byte up

    @classmethod
    def named(cls, name: str) -> "SampleFormat":
        if not _NAME.fullmatch(name):
            raise ParameterError(
                f"There is no sample format {name!r}; "
                "use one such as u8, s16le, s24le, s32be, f32le or f64le."
            )
        return cls(name[0], int(name[1:3]) // 8, -1 if name.endswith("be") else 1)

    @property
    def _sign_flip(self) -> np.uint32:
        return np.uint32((self.kind == "u") << 31)

    def decode(self, data: bytes) -> Floats:
        raw = np.frombuffer(data, np.uint8).reshape(-1, self.width_bytes)[:, :: self.byte_order]
        if self.kind == "f":
            return np.ascontiguousarray(raw).view(f"<f{self.width_bytes}")
        words = np.zeros((len(raw), 4), np.uint8)  # integers of any width become 32-bit
        words[:, -self.width_bytes :] = raw
        return (words.view("<u4") ^ self._sign_flip).view(np.int32) / 2**31

    def encode(self, samples: Floats) -> bytes:
        if self.kind == "f":
            raw = samples.reshape(-1, 1).astype(f"<f{self.width_bytes}").view(np.uint8)
        else:
            bits = 8 * self.width_bytes
            steps = np.rint(samples.reshape(-1, 1) * np.float64(2 ** (bits - 1)))
            words = np.minimum(steps * 2 ** (32 - bits), 2**31 - 1).astype(np.int32)
            raw = (words.view("<u4") ^ self._sign_flip).view(np.uint8)[:, -self.width_bytes :]
        return raw[:, :: self.byte_order].tobytes()
