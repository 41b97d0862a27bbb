"""freedesktop.org's entries: one that starts at login, and a launcher with an icon."""

import re
import sys
from pathlib import Path

from platformdirs import user_config_path, user_data_path

from rtsep.output import replacing

_LOGO = Path(__file__).parents[1] / "widgets/assets/logo.svg"
_NAME = "rtsep.desktop"
# How desktops' own settings switch an entry off.
_DISABLED = re.compile(r"^(Hidden *= *true|X-GNOME-Autostart-enabled *= *false)", re.MULTILINE)
_ESCAPES = str.maketrans({"\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"})


def _login_entry() -> Path:
    return user_config_path() / "autostart" / _NAME


def _quoted(argument: str) -> str:
    return '"{}"'.format(re.sub(r'["`$\\]', r"\\\g<0>", argument).replace("%", "%%"))


def _write(path: Path, content: bytes) -> None:
    with replacing(path, force=True) as temporary:
        temporary.write_bytes(content)


def _write_entry(path: Path, arguments: list[str], icon: Path) -> None:
    # Through env, because GLib looks for the program before it has read %% as a percent sign.
    program = "env " if "%" in sys.executable else ""
    fields = {
        "Type": "Application",
        "Name": "rtsep",
        "GenericName": "Sound separator",
        "Comment": "Clean your microphone, or split sound into its sources",
        "TryExec": sys.executable,  # the entry hides once rtsep's environment is deleted
        "Exec": f"{program}{_quoted(sys.executable)} {' '.join(arguments)}",
        "Icon": str(icon),
        "Categories": "AudioVideo;Audio;",
        "StartupWMClass": "rtsep",
    }
    lines = "".join(f"{key}={value.translate(_ESCAPES)}\n" for key, value in fields.items())
    _write(path, f"[Desktop Entry]\n{lines}".encode(errors="surrogateescape"))


def place() -> str:
    return str(_login_entry())


def is_on() -> bool:
    return not _DISABLED.search(_login_entry().read_text("utf-8", "replace"))


def turn_on(window_arguments: list[str]) -> None:
    """The launcher is the way back to a hidden window on a desktop with no tray."""
    icon = user_data_path() / "icons/hicolor/scalable/apps/rtsep.svg"
    _write(icon, _LOGO.read_bytes())
    _write_entry(user_data_path() / "applications" / _NAME, window_arguments, icon)
    _write_entry(_login_entry(), [*window_arguments, "--hidden"], icon)


def turn_off() -> None:
    _login_entry().unlink(missing_ok=True)
