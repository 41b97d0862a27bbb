"""Records a live stream's stems."""

from itertools import count
from pathlib import Path

from rtsep.io.stem_files import StemFiles, stem_paths
from rtsep.output import check_free
from rtsep.runtime.jit import Floats


class Recorder:
    """Writes `folder/<source>.wav`. When the sources change, it goes on in `folder/part-2/`.

    The files are opened at the first audio, so a device that never starts costs no recording.
    """

    def __init__(
        self,
        folder: Path,
        sources: tuple[str, ...],
        sample_rate: int,
        *,
        force: bool = False,
        max_seconds: float | None = None,
    ) -> None:
        check_free(stem_paths(folder, sources), force)
        self.folder, self.frames, self.paths = folder, 0, list[Path]()
        self._sources, self._sample_rate, self._force = sources, sample_rate, force
        self._max_frames = None if max_seconds is None else round(max_seconds * sample_rate)
        self._files: StemFiles | None = None
        self.seconds = 0.0

    def next_part(self, sample_rate: int) -> None:
        """What follows comes from another stream, so it goes into new files."""
        self._sources, self._sample_rate = (), sample_rate

    def write(self, sources: tuple[str, ...], stems: Floats) -> None:
        if self._max_frames is not None:
            stems = stems[:, : self._max_frames - self.frames]
        if not self._files or sources != self._sources:
            folder = self.folder
            if self._files:
                self._files.close()
                parts = (self.folder / f"part-{number}" for number in count(2))
                folder = next(part for part in parts if not part.exists())
            paths = stem_paths(folder, sources)
            check_free(paths, self._force)
            self._files = StemFiles(paths, self._sample_rate, stems.shape[2])
            self._sources = sources
            self.paths += paths
        self._files.write(stems)
        self.frames += stems.shape[1]
        self.seconds += stems.shape[1] / self._sample_rate

    def close(self) -> None:
        if self._files:
            self._files.close()
