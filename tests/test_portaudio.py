"""A PortAudio that does not start, as when the system's audio service is down."""

import pytest

import rtsep
from rtsep.hosts.devices import portaudio

FAILING = """
class PortAudioError(Exception): ...
raise PortAudioError("Error initializing PortAudio: Unanticipated host error")
"""


def test_at_the_start_it_is_one_line(cli, tmp_path):
    (tmp_path / "sounddevice.py").write_text(FAILING)
    env = {"PYTHONPATH": str(tmp_path), "PULSE_SERVER": f"unix:{tmp_path / 'none'}"}
    for arguments in ("devices", "live -p speech"):
        cli(*arguments.split(), env=env, error="did not start (Unanticipated host error)")


def test_at_a_rescan_there_are_no_devices_until_it_starts_again(monkeypatch):
    sd = portaudio.library()
    portaudio.rescan_devices()
    before = portaudio.list_devices()

    def fail():
        raise sd.PortAudioError("no service")

    with monkeypatch.context() as patch:
        patch.setattr(sd, "_initialize", fail)
        for _ in range(2):
            with pytest.raises(rtsep.DeviceError, match="no service"):
                portaudio.rescan_devices()
        assert portaudio.list_devices() == []
    portaudio.rescan_devices()
    assert portaudio.list_devices() == before
