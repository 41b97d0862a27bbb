"""The systems that plugins are made for."""

import platform
import sys
from typing import Literal, NamedTuple

System = Literal["linux", "windows", "macos"]
_SYSTEMS: dict[str, System] = {"win32": "windows", "darwin": "macos"}
THIS_SYSTEM = _SYSTEMS.get(sys.platform, "linux")

# LLVM's name for a processor, and the least level that runs it. The last is the baseline.
PROCESSORS = {
    "x86_64": {"x86-64-v4": 4, "x86-64-v3": 3, "x86-64-v2": 2},
    "aarch64": {"generic": 0},
}
_TRIPLES = {  # after the architecture: as LLVM says it, and as Zig does
    "linux": ("unknown-linux-gnu", "linux-gnu.2.17"),
    "windows": ("w64-windows-gnu", "windows-gnu"),
    "macos": ("apple-macosx11.0.0", "macos.11.0"),
}


class Target(NamedTuple):
    system: System
    architecture: str

    @property
    def llvm_triple(self) -> str:
        return f"{self.architecture}-{_TRIPLES[self.system][0]}"

    @property
    def zig_triple(self) -> str:
        return f"{self.architecture}-{_TRIPLES[self.system][1]}"

    @property
    def processors(self) -> dict[str, int]:
        return PROCESSORS[self.architecture]


def targets_of(system: System) -> list[Target]:
    """A Mac's library is universal. Linux on arm64 makes plugins for its own kind."""
    if system == "macos":
        return [Target(system, architecture) for architecture in PROCESSORS]
    on_arm = system == THIS_SYSTEM == "linux" and platform.machine() == "aarch64"
    return [Target(system, "aarch64" if on_arm else "x86_64")]
