"""A preset as a LADSPA library."""

import zlib
from functools import partial
from pathlib import Path

from rtsep.hosts.plugin.bundle import plugin_path, write_plugin
from rtsep.hosts.plugin.entry import HIGHEST_DB, LOWEST_DB
from rtsep.hosts.plugin.library import link
from rtsep.hosts.plugin.variants import MIXES, Port, credits, fingerprint
from rtsep.preset.model import Preset

_INPUT, _OUTPUT, _CONTROL, _AUDIO = 0x1, 0x2, 0x4, 0x8
_KINDS = {
    "input": _INPUT | _AUDIO,
    "output": _OUTPUT | _AUDIO,
    "gain": _INPUT | _CONTROL,
    "latency": _OUTPUT | _CONTROL,
}
_BOUNDED = 0x3
# The only defaults that LADSPA can state: each quarter of the range, 0 and 1.
_DEFAULTS_DB = {0x40 * (1 + i): LOWEST_DB + (HIGHEST_DB - LOWEST_DB) * i / 4 for i in range(5)}
_DEFAULTS_DB |= {0x200: 0, 0x240: 1}


def _hint(port: Port) -> tuple[int, float, float]:
    if port.role != "gain":
        return 0, 0, 0
    default = min(_DEFAULTS_DB, key=lambda flag: abs(_DEFAULTS_DB[flag] - port.default_db))
    return _BOUNDED | default, LOWEST_DB, HIGHEST_DB


def export(preset: Preset, name: str, folder: Path, *, force: bool) -> tuple[Path, list[str]]:
    """Returns the library's path, and the labels of its plugins."""
    path = plugin_path(folder, name, ".so")
    labels, plugins = [f"rtsep_{variant.label}" for variant in MIXES], []
    for variant, label in zip(MIXES, labels, strict=True):
        ports, title = variant.ports(preset), variant.title(name)
        # Some hosts know a plugin by its number alone. These lie above the registered ones.
        identity = (title + fingerprint(preset, name)).encode(errors="replace")
        number = 0x800000 | zlib.crc32(identity) & 0x7FFFFF
        columns = zip(*((x.slot, _KINDS[x.role], x.name, _hint(x)) for x in ports), strict=True)
        plugins.append((number, label, title, variant.channels, len(ports), *columns))
    tables: dict[str, object] = {"PLUGINS": plugins, "CREDITS": "; ".join(credits(preset))}
    write_plugin(path, partial(link, preset, "ladspa.c", tables, "linux"), {}, force=force)
    return path, labels
