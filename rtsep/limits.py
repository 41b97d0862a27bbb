"""What rtsep accepts. Each limit is declared here, once."""

from numbers import Integral, Real
from typing import NamedTuple

from rtsep.errors import ParameterError


class Limit(NamedTuple):
    what: str
    low: float
    high: float
    unit: str = ""

    def check(self, value: object) -> float:
        if not isinstance(value, Real) or not self.low <= float(value) <= self.high:
            raise ParameterError(
                f"{self.what} must be from {self.low:g} to {self.high:g}{self.unit}, not {value!r}."
            )
        return float(value)

    def check_whole(self, value: object) -> int:
        number = self.check(value)
        if not isinstance(value, Integral) and not number.is_integer():
            raise ParameterError(f"{self.what} must be a whole number, not {value!r}.")
        return int(number)


SAMPLE_RATE = Limit("The sample rate", 8000, 192000, " Hz")
CHANNELS = Limit("The number of channels", 1, 8)
SOURCES = Limit("The number of sources", 2, 8)
LATENCY = Limit("The latency", 3, 100, " ms")
BLOCK = Limit("The buffer size", 16, 8192, " frames")
REFINING = Limit("The time for refining", 0, 86400, " s")
GAIN = Limit("A gain", float("-inf"), 24, " dB")
TAUGHT_SOUNDS = Limit("The number of taught sounds", 1, 12)
ESTIMATORS = Limit("The number of estimators", 1, 16)
BASES = Limit("The number of bases", 2, 1024)
BANDS = Limit("The number of bands", 2, 2048)
NAME_LENGTH = Limit("The length of a source's name", 1, 200, " characters")
RECORDINGS = Limit("The number of recordings", 2, 8)  # that are aligned
SCORED = Limit("The time to score", 1, 86400, " s")
MIN_CASE_SECONDS = 0.25  # in less, BSS Eval's filters can explain anything
MAX_CASE_FILES = 32
MAX_SCORED_CHANNELS = 18  # over a case's stems; BSS Eval's time grows with the cube of this
MAX_PRESET_BYTES = 64 * 2**20
MIN_EXAMPLE_SECONDS = 1.0
LOUDEST_SAMPLE = 1e10  # beyond it, like NaN, a sample counts as zero
FILTERS = ("wiener", "anisotropic", "consistent", "caw")
SILENT_DB = -90.0  # a fader at or below this is off
