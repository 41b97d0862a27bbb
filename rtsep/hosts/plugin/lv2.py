"""A preset as an LV2 bundle."""

import json
import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import quote

from rtsep.hosts.plugin.bundle import plugin_path, write_plugin
from rtsep.hosts.plugin.entry import HIGHEST_DB, LOWEST_DB
from rtsep.hosts.plugin.library import link
from rtsep.hosts.plugin.variants import MIXES, STEMS, Port, Variant, about, fingerprint
from rtsep.preset.model import Preset

_LIBRARY, _DESCRIPTIONS, _MANIFEST = "rtsep.so", "rtsep.ttl", "manifest.ttl"
_PREFIXES = """\
@prefix doap: <http://usefulinc.com/ns/doap#> .
@prefix lv2: <http://lv2plug.in/ns/lv2core#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix units: <http://lv2plug.in/ns/extensions/units#> .
"""
_ROLES = {
    "input": "a lv2:InputPort, lv2:AudioPort",
    "output": "a lv2:OutputPort, lv2:AudioPort",
    "gain": "a lv2:InputPort, lv2:ControlPort ; units:unit units:db ; "
    f"lv2:minimum {LOWEST_DB:f} ; lv2:maximum {HIGHEST_DB:f}",
    # Older hosts know only the property.
    "latency": "a lv2:OutputPort, lv2:ControlPort ; units:unit units:frame ; "
    "lv2:designation lv2:latency ; lv2:portProperty lv2:reportsLatency, lv2:integer",
}


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)  # every escape of JSON's is one of Turtle's


def _port(index: int, port: Port) -> str:
    default = f" ; lv2:default {port.default_db:f}" if port.role == "gain" else ""
    return f"""[
        lv2:index {index} ; lv2:symbol "{port.symbol}" ; lv2:name {_string(port.name)} ;
        {_ROLES[port.role]}{default}
    ]"""


def _description(uri: str, variant: Variant, preset: Preset, name: str) -> str:
    return f"""
<{uri}>
    a lv2:Plugin, lv2:SpectralPlugin ;
    doap:name {_string(variant.title(name))} ;
    rdfs:comment {_string(about(preset))} ;
    lv2:optionalFeature lv2:hardRTCapable ;
    lv2:port {", ".join(_port(*each) for each in enumerate(variant.ports(preset)))} .
"""


def _uri_stem(preset: Preset, name: str, bundle: Path) -> str:
    """A bundle that is replaced by one with the same ports keeps its URIs, whatever they were."""
    plain = f"urn:rtsep:{quote(name, safe='', errors='replace')}"
    with suppress(OSError):
        old = (bundle / _DESCRIPTIONS).read_text("utf-8", "replace")
        names = [_string(x.name) for each in (*MIXES, *STEMS) for x in each.ports(preset)]
        if f"<{plain}:mono>" in old and re.findall(r"lv2:name (.*) ;", old) == names:
            return plain
    return plain + fingerprint(preset, name)


def export(preset: Preset, name: str, folder: Path, *, force: bool) -> tuple[Path, list[str]]:
    """Returns the bundle's path, and the URIs of its plugins."""
    bundle = plugin_path(folder, name, ".lv2")
    stem = _uri_stem(preset, name, bundle)
    variants = {f"{stem}:{variant.label}": variant for variant in (*MIXES, *STEMS)}
    plugins = [(uri, x.channels, [y.slot for y in x.ports(preset)]) for uri, x in variants.items()]
    files = {
        _DESCRIPTIONS: [_description(*each, preset, name) for each in variants.items()],
        _MANIFEST: [
            f"\n<{uri}> a lv2:Plugin ; lv2:binary <{_LIBRARY}> ; rdfs:seeAlso <{_DESCRIPTIONS}> .\n"
            for uri in variants
        ],
    }
    texts = {bundle / file: _PREFIXES + "".join(parts) for file, parts in files.items()}
    linking = partial(link, preset, "lv2.c", {"PLUGINS": plugins}, "linux")
    write_plugin(bundle / _LIBRARY, linking, texts, force=force)
    return bundle, list(variants)
