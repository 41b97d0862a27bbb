"""What a user's mistake raises. Each message is one line with the cause and the cure."""

OUT_OF_MEMORY = "There is not enough memory; close other programs, or lower the sample rate."


class RtsepError(Exception):
    """The base of every error that rtsep raises on purpose."""


class ParameterError(RtsepError, ValueError):
    """An argument is outside rtsep's limits."""


class AudioError(RtsepError):
    """Audio cannot be read, or is not usable."""


class PresetError(RtsepError):
    """A preset is missing or damaged."""


class DeviceError(RtsepError):
    """A sound device is missing, refuses the settings or has gone away."""


class OutputError(RtsepError):
    """A file cannot be written, or would replace one that exists."""
