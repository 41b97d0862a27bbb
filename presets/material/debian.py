"""Fetch and unpack Debian packages without installing them."""

import subprocess
import tempfile
import zipfile
from pathlib import Path

AUDIO_SUFFIXES = frozenset({".flac", ".g722", ".mp3", ".ogg", ".opus", ".wav"})


def unpacked(package: str, cache: Path) -> Path:
    """The folder that holds a package's files, downloaded on first use."""
    folder = cache / package
    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            tree = Path(scratch, package)
            subprocess.run(["apt-get", "download", package], cwd=scratch, check=True)
            subprocess.run(["dpkg", "-x", *Path(scratch).glob("*.deb"), tree], check=True)
            extract_zipped_audio(tree)
            tree.rename(folder)
    return folder


def extract_zipped_audio(tree: Path) -> None:
    """Some games keep their sounds in archives: put them in a folder beside each."""
    for path in [*tree.rglob("*.zip"), *tree.rglob("*.pk3")]:
        with zipfile.ZipFile(path) as archive:
            sounds = [name for name in archive.namelist() if Path(name).suffix in AUDIO_SUFFIXES]
            archive.extractall(path.with_suffix(""), sounds)
