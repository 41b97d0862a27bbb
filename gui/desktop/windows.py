"""A value under the user's Run key, which Windows runs at login."""

import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

_RUN = r"Software\Microsoft\Windows\CurrentVersion\Run"
# Task Manager switches an entry off here, with a value whose first byte is odd.
_APPROVED = r"Software\Microsoft\Windows\CurrentVersion\Explorer\StartupApproved\Run"
_NAME = "rtsep"


def _registry() -> Any:
    return import_module("winreg")


def _read(path: str) -> Any:
    registry = _registry()
    with suppress(FileNotFoundError), registry.OpenKey(registry.HKEY_CURRENT_USER, path) as key:
        return registry.QueryValueEx(key, _NAME)[0]
    return None


def _delete(path: str) -> None:
    registry = _registry()
    with (
        suppress(FileNotFoundError),
        registry.OpenKey(registry.HKEY_CURRENT_USER, path, 0, registry.KEY_SET_VALUE) as key,
    ):
        registry.DeleteValue(key, _NAME)


def place() -> str:
    return rf"HKEY_CURRENT_USER\{_RUN}"


def is_on() -> bool:
    approval = _read(_APPROVED)
    return bool(_read(_RUN)) and not (approval and approval[0] % 2)


def turn_on(window_arguments: list[str]) -> None:
    registry, windowed = _registry(), Path(sys.executable).with_name("pythonw.exe")
    python = str(windowed) if windowed.exists() else sys.executable  # which opens no console
    command = f'"{python}" {subprocess.list2cmdline([*window_arguments, "--hidden"])}'
    with registry.CreateKey(registry.HKEY_CURRENT_USER, _RUN) as key:
        registry.SetValueEx(key, _NAME, 0, registry.REG_SZ, command)
    _delete(_APPROVED)


def turn_off() -> None:
    _delete(_RUN)
    _delete(_APPROVED)
