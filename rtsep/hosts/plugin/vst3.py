"""A preset as a VST3 bundle."""

import hashlib
import plistlib
import struct
from functools import partial
from pathlib import Path

from platformdirs import user_data_path

from rtsep import __version__
from rtsep.hosts.plugin.bundle import plugin_path, write_plugin
from rtsep.hosts.plugin.entry import HIGHEST_DB, LOWEST_DB
from rtsep.hosts.plugin.library import link
from rtsep.hosts.plugin.targets import THIS_SYSTEM, System, targets_of
from rtsep.hosts.plugin.variants import about, fingerprint, gains_db
from rtsep.preset.model import Preset

_TITLE_BYTES, _NAME_UNITS = 63, 127  # what the standard's strings hold before their zero


def user_folder() -> Path:
    """Where this system's hosts look for the user's own plugins."""
    if THIS_SYSTEM == "windows":
        return user_data_path() / "Programs/Common/VST3"
    return Path.home() / ("Library/Audio/Plug-Ins/VST3" if THIS_SYSTEM == "macos" else ".vst3")


def bundle_path(folder: Path, name: str) -> Path:
    return plugin_path(folder, name, ".vst3")


def _cut(text: str, encoding: str, size_bytes: int) -> str:
    return text.encode(encoding, "replace")[:size_bytes].decode(encoding, "ignore")


def _utf16(text: str) -> list[int]:
    data = _cut(text, "utf-16-le", 2 * _NAME_UNITS).encode("utf-16-le")
    return [unit for (unit,) in struct.iter_unpack("<H", data)]


def _library_path(bundle: Path, system: System) -> Path:
    architecture = targets_of(system)[0].architecture
    places = {
        "linux": f"{architecture}-linux/{bundle.stem}.so",
        "windows": f"{architecture}-win/{bundle.name}",
        "macos": f"MacOS/{bundle.stem}",
    }
    return bundle / "Contents" / places[system]


def _property_list(bundle: Path, class_id: bytes) -> str:
    return plistlib.dumps(
        {
            "CFBundleExecutable": bundle.stem,
            "CFBundleIdentifier": f"org.rtsep.plugin.{class_id.hex()}",
            "CFBundleInfoDictionaryVersion": "6.0",
            "CFBundleName": bundle.stem,
            "CFBundlePackageType": "BNDL",
            "CFBundleShortVersionString": __version__,
            "CFBundleVersion": __version__,
        }
    ).decode()


def export(
    preset: Preset, name: str, folder: Path, *, system: System = THIS_SYSTEM, force: bool
) -> tuple[Path, list[str]]:
    """Returns the bundle's path, and the title of its one plugin."""
    bundle, title = bundle_path(folder, name), _cut(f"rtsep {name}", "utf-8", _TITLE_BYTES)
    identity = f"urn:rtsep:{name}{fingerprint(preset, name)}"
    class_id = hashlib.sha256(identity.encode(errors="replace")).digest()[:16]
    tables: dict[str, object] = {
        "CLASS_WORDS": struct.unpack(">4I", class_id),
        "TITLE": title,
        "WIDE_TITLE": _utf16(title),
        "VERSION": __version__,
        "SOURCE_NAMES": [_utf16(source) for source in preset.sources],
        "STARTING_GAINS_DB": gains_db(preset),
        "LOWEST_DB": float(LOWEST_DB),
        "HIGHEST_DB": float(HIGHEST_DB),
    }
    texts = {bundle / "Contents/Resources/about.txt": f"{about(preset)}\n"}
    if system == "macos":
        texts[bundle / "Contents/Info.plist"] = _property_list(bundle, class_id)
    linking = partial(link, preset, "vst3.c", tables, system)
    write_plugin(_library_path(bundle, system), linking, texts, force=force)
    return bundle, [title]
