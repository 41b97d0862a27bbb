"""The inside of a preset: NMF bases and their activations, or a network's bands and units."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pyqtgraph as pg
from PyQt5.QtCore import QRectF

from rtsep.engine.display_tap import Pictures
from rtsep.estimators.base import BasesDisplay, UnitsDisplay
from rtsep.gui.plots.colouring import height_of, rgb, rows_from_bands
from rtsep.gui.plots.lanes import AXIS_WIDTH, MARKS_HZ
from rtsep.gui.widgets.controls import describe
from rtsep.gui.widgets.theme import COLOURS, SOURCE_COLOURS, colour, font
from rtsep.gui.widgets.units import hertz
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats

_FALL = 0.85  # of a bar, per frame, so that the eye can follow a short note
_RANGE_DB = 90
_UNIT_ROWS = 8

Marks = Mapping[float, str]


def _frame(plot: pg.PlotItem, title: str, width: int, left: Marks, below: Marks | None) -> None:
    """Every plot is one unit high. Without marks `below`, its columns are numbered."""
    plot.clear()
    plot.setTitle(title, color=COLOURS["dim"], size="8pt", justify="left")
    plot.setRange(xRange=(0, width), yRange=(0, 1), padding=0)
    plot.getAxis("left").setTicks([list(left.items())])
    plot.getAxis("bottom").setTicks(None if below is None else [list(below.items())])


def _add_bars(plot: pg.PlotItem, columns: range, tint: str) -> pg.BarGraphItem:
    bars = pg.BarGraphItem(
        x0=np.array(columns), width=0.8, height=0, brush=colour(tint), pen=pg.mkPen(None)
    )
    plot.addItem(bars, ignoreBounds=True)
    return bars


def _add_image(plot: pg.PlotItem, pixels: np.ndarray, **options: object) -> pg.ImageItem:
    image = pg.ImageItem(pixels, axisOrder="row-major", **options)
    image.setRect(QRectF(0, 0, pixels.shape[1], 1))
    plot.addItem(image)
    return image


class NmfExhibit:
    def __init__(
        self, above: pg.PlotItem, below: pg.PlotItem, bases: BasesDisplay, bands_hz: Floats
    ):
        shapes = (
            rows_from_bands(bands_hz if bases.bands_hz is None else bases.bands_hz)
            @ bases.spectra.T
        )
        shapes = (shapes / (shapes.max(axis=0) + 1e-20)) ** 0.8
        spans = [range(*ends) for ends in pairwise(np.cumsum([0, *np.bincount(bases.owners)]))]
        # Within a source, from the lowest to the highest, so that a melody moves sideways.
        depths = np.arange(len(shapes)) @ shapes**4 / ((shapes**4).sum(axis=0) + 1e-20)
        self._order = np.lexsort((-depths, bases.owners))
        count, ground = len(self._order), rgb("well")
        inks = (rgb(*SOURCE_COLOURS) - ground)[bases.owners[self._order]]
        pixels = (shapes[::-1, self._order, None] * inks + ground).astype(np.uint8)
        frequencies = {height_of(hz): hertz(hz) for hz in MARKS_HZ}
        _frame(above, "BASES: what each source can sound like", count, frequencies, {})
        _add_image(above, pixels, levels=(0, 255))

        shares = {share**0.5: f"{share:.0%}" for share in (0, 0.1, 0.5, 1)}
        _frame(below, "ACTIVATIONS: their shares of the sound", count, shares, None)
        self._bars = {
            span: _add_bars(below, span, SOURCE_COLOURS[i]) for i, span in enumerate(spans) if span
        }
        self.heights = np.zeros(count, np.float32)

    def show(self, pictures: Pictures) -> None:
        shares = pictures.activity[-1, self._order] * pictures.power[-1].any()
        self.heights = np.maximum(np.sqrt(shares), _FALL * self.heights)
        for span, bars in self._bars.items():
            bars.setOpts(height=self.heights[span.start : span.stop])


class NetworkExhibit:
    def __init__(
        self, above: pg.PlotItem, below: pg.PlotItem, network: UnitsDisplay, preset: Preset
    ):
        centres_hz, count = network.bands_hz, len(network.bands_hz)
        self._at_centres = np.searchsorted(preset.bands_hz[:-1], centres_hz)
        levels = {1 - down_db / _RANGE_DB: f"−{down_db} dB" for down_db in (20, 40, 60, 80)}
        frequencies = {
            float(np.searchsorted(centres_hz, hz)) + 0.4: hertz(hz)
            for hz in MARKS_HZ
            if 500 <= hz <= centres_hz[-1]
        }
        _frame(above, f"{count} FIXED BANDS, shared among the sources", count, levels, frequencies)
        tints = SOURCE_COLOURS[: len(preset.sources)]
        self._bars = [_add_bars(above, range(count), tint) for tint in tints]
        self.heights = np.zeros((len(tints), count), np.float32)

        units = np.zeros(network.units, np.float32).reshape(_UNIT_ROWS, -1)
        _frame(below, f"{units.size} UNITS, from −1 (dark) to +1 (light)", units.shape[1], {}, {})
        shades = np.linspace(rgb("back")[0], rgb("dim")[0], 256).astype(np.uint8)
        self._units = _add_image(below, units, levels=(-1, 1), lut=shades)

    def show(self, pictures: Pictures) -> None:
        level_db = 10 * np.log10(pictures.power[-1, self._at_centres] + 1e-20)
        heights = pictures.masks[-1][:, self._at_centres] * np.maximum(1 + level_db / _RANGE_DB, 0)
        self.heights = heights + _FALL * (self.heights - heights)
        tops = self.heights.cumsum(axis=0)
        for bars, top, height in zip(self._bars, tops, self.heights, strict=True):
            bars.setOpts(y0=top - height, height=height)
        self._units.setImage(pictures.activity[-1].reshape(_UNIT_ROWS, -1), autoLevels=False)


class BasesView(pg.GraphicsLayoutWidget):
    exhibit: NmfExhibit | NetworkExhibit

    def __init__(self) -> None:
        super().__init__()
        self.setBackground(colour("well"))
        self._plots = self._add_plot(0, stretch=5), self._add_plot(1, stretch=2)
        describe(self, "Bases and their activations")

    def _add_plot(self, line: int, stretch: int) -> pg.PlotItem:
        plot = self.addPlot(line, 0, enableMenu=False)
        plot.setMouseEnabled(False, False)
        plot.hideButtons()
        plot.disableAutoRange()
        plot.getAxis("left").setWidth(AXIS_WIDTH + 4)
        for side in ("left", "bottom"):
            axis = plot.getAxis(side)
            axis.setPen(colour("hover"))
            axis.setTextPen(colour("dim"))
            axis.setStyle(tickFont=font(9), tickLength=3)
        self.ci.layout.setRowStretchFactor(line, stretch)
        return plot

    def show_preset(self, preset: Preset) -> None:
        display = preset.displayed.display()
        if isinstance(display, BasesDisplay):
            self.exhibit = NmfExhibit(*self._plots, display, preset.bands_hz)
        elif display:
            self.exhibit = NetworkExhibit(*self._plots, display, preset)
