"""A PortAudio stream whose callback is a C function."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from rtsep.engine.graph import AudioGraph
from rtsep.engine.resampler import AsyncResampler
from rtsep.errors import DeviceError
from rtsep.hosts.devices.device import End
from rtsep.hosts.devices.hush import hushed
from rtsep.hosts.devices.portaudio import ALSA_PLUGINS, library, mark_wedged
from rtsep.hosts.devices.stream import Stream, real_time_priority
from rtsep.hosts.devices.windows import WASAPI

_CLOSE_SECONDS = 1.0
_abandoned: list[object] = []


class PortAudioStream(Stream):
    """The caller keeps `user_data` alive."""

    def __init__(
        self,
        source: End | None,
        sink: End | None,
        sample_rate: int,
        block_frames: int,
        callback: int,
        user_data: int,
        counter: AudioGraph | AsyncResampler,
    ) -> None:
        sd = library()
        ends = [end for end in (source, sink) if end]
        super().__init__([device for device, _ in ends], counter)
        self._advice = f"its own rate is {ends[0][0].sample_rate} Hz"
        self._sample_rate = sample_rate
        self._on_plugin = any(device.name in ALSA_PLUGINS for device, _ in ends)
        self._on_jack, self._started = "JACK" in ends[0][0].host_api, False
        numbers, channels = [device.number for device, _ in ends], [count for _, count in ends]
        duplex = len(ends) == 2
        # Unless it is asked to convert, WASAPI takes only the device's own rate and channels.
        extra = sd.WasapiSettings(auto_convert=True) if ends[0][0].host_api == WASAPI else None
        with self._errors():
            self._stream = sd._StreamBase(
                "duplex" if duplex else "input" if source else "output",
                device=numbers if duplex else numbers[0],
                channels=channels if duplex else channels[0],
                samplerate=sample_rate,
                blocksize=block_frames,
                dtype="float32",
                latency="low",
                extra_settings=extra,
                callback=sd._ffi.cast("void *", callback),
                userdata=sd._ffi.cast("void *", user_data),
                wrap_callback=None,
            )
        reported = sum(self._stream.latency) if duplex else self._stream.latency
        # On JACK the report can be nonsense; each end holds at least one block.
        floor = len(ends) * block_frames / sample_rate
        self.latency_seconds = max(reported if 0 < reported < 2 else 0, floor)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            with hushed():
                yield
        except library().PortAudioError as error:
            cause = str(error.args[0]).rpartition(": ")[2]
            advice = self._advice if "sample rate" in cause else "is it plugged in, and free?"
            raise DeviceError(
                f"Cannot open {self.name} at {self._sample_rate} Hz: {cause}; {advice}"
            ) from None

    def start(self) -> None:
        # ALSA's thread inherits the priority. It spins until a plugin's own thread has run, so it
        # must not outrank that.
        with self._errors(), nullcontext() if self._on_plugin else real_time_priority():
            self._stream.start()
        self._started = True

    def _is_running(self) -> bool:
        frames, deadline = self._counter.frames, time.monotonic() + _CLOSE_SECONDS
        while self._counter.frames == frames and time.monotonic() < deadline:
            time.sleep(0.002)
        return self._counter.frames != frames

    @property
    def load(self) -> float:
        return float(self._stream.cpu_load)

    def close(self, keep: object) -> bool:
        """PortAudio waits for ever on a dead server, and aborts if JACK then starts again."""
        if not (self._on_jack and self._started) or self._is_running():
            closer = threading.Thread(target=self._stream.close, daemon=True)
            closer.start()
            closer.join(_CLOSE_SECONDS)
            if not closer.is_alive():
                return True
        _abandoned.append((self, keep))
        mark_wedged()
        return False
