"""Starting at login: in folders of the test's own, and with a mock of Windows's registry."""

import json
import os
import plistlib
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest
from jack_server import wait_until
from window_user import user as user

import rtsep
from rtsep.gui.desktop import autostart

ARGUMENTS = ["-P", "-m", "rtsep", "gui", "--hidden"]


def test_the_command_and_the_window_share_one_switch(cli, user, tmp_path):
    entry = tmp_path / "config/autostart/rtsep.desktop"
    assert str(entry) in cli("autostart", "on")
    launcher = tmp_path / "data/applications/rtsep.desktop"
    assert subprocess.check_output(["desktop-file-validate", entry, launcher]) == b""
    fields = dict(line.split("=", 1) for line in launcher.read_text().splitlines()[1:])
    assert Path(fields["Icon"]).read_text().startswith("<svg") and "--hidden" not in fields["Exec"]

    window = user.open()
    assert window.welcome.autostart.isChecked()
    user.click(window.welcome.autostart)
    assert not entry.exists() and not window.menu.autostart.isChecked()
    window.menu.autostart.trigger()
    assert entry.exists() and window.welcome.autostart.isChecked()
    entry.write_text(entry.read_text() + "Hidden=true\n")
    assert not autostart.is_on()
    assert "does not start" in cli("autostart", "off")
    assert not entry.exists()


@pytest.mark.parametrize("folder", ["my env", 'Šimon\'s "$HOME" `x` 100%u \\n'])
def test_the_desktop_runs_the_entry_from_any_path(monkeypatch, tmp_path, folder):
    (python := tmp_path / folder / "python").parent.mkdir()
    told = tmp_path / "told.json"
    script = f"import json, sys; open({str(told)!r}, 'w').write(json.dumps(sys.argv))"
    python.write_text(f"#!{sys.executable}\n{script}")
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    autostart.switch(True)
    env = os.environ | {"DBUS_SESSION_BUS_ADDRESS": "disabled:", "LC_ALL": "C.UTF-8"}
    subprocess.run(["gio", "launch", autostart.place()], env=env, check=True, timeout=60)
    wait_until(lambda: told.exists() and told.read_text(), 60)
    assert json.loads(told.read_text()) == [str(python), *ARGUMENTS]


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "config").write_text("a file")
    with pytest.raises(rtsep.OutputError, match="Cannot write"):
        autostart.switch(True)
    assert not autostart.is_on()


def test_on_macos_it_is_a_launch_agent(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(sys, "executable", "/Users/A & <B>/python")
    monkeypatch.setenv("HOME", str(tmp_path))
    autostart.switch(True)
    (path,) = (tmp_path / "Library/LaunchAgents").iterdir()
    agent = plistlib.loads(path.read_bytes())
    assert agent["ProgramArguments"] == ["/Users/A & <B>/python", *ARGUMENTS]
    assert agent["RunAtLoad"] and agent["Label"] == path.stem and autostart.is_on()
    autostart.switch(False)
    assert not path.exists() and not autostart.is_on()


class Registry:
    """The little of winreg that is used, with its errors."""

    HKEY_CURRENT_USER, KEY_SET_VALUE, REG_SZ = "user", 2, 1

    def __init__(self):
        self.keys = {}

    def CreateKey(self, root, path):
        return nullcontext(self.keys.setdefault(path.rpartition("CurrentVersion\\")[2], {}))

    def OpenKey(self, root, path, reserved=0, access=0):
        if path.rpartition("CurrentVersion\\")[2] not in self.keys:
            raise FileNotFoundError
        return self.CreateKey(root, path)

    def SetValueEx(self, key, name, reserved, kind, value):
        key[name] = value

    def QueryValueEx(self, key, name):
        if name not in key:
            raise FileNotFoundError
        return key[name], None

    def DeleteValue(self, key, name):
        self.QueryValueEx(key, name)
        del key[name]


def test_on_windows_it_is_a_run_value_with_no_console(monkeypatch, tmp_path):
    (windowed := tmp_path / "my env/pythonw.exe").parent.mkdir()
    windowed.touch()
    monkeypatch.setitem(sys.modules, "winreg", registry := Registry())
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(sys, "executable", str(windowed.with_name("python.exe")))
    autostart.switch(False)
    autostart.switch(True)
    assert registry.keys == {"Run": {"rtsep": f'"{windowed}" {" ".join(ARGUMENTS)}'}}
    registry.keys["Explorer\\StartupApproved\\Run"] = {"rtsep": b"\x03\0\0\0"}
    assert not autostart.is_on()
    autostart.switch(True)
    assert autostart.is_on()
    autostart.switch(False)
    assert not any(registry.keys.values()) and not autostart.is_on()
