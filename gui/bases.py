"""The inside of a preset: what is fixed above, and what moves with the sound below."""

from itertools import pairwise

import numpy as np
import pyqtgraph as pg
from PyQt5.QtCore import QRectF
from rtsep.gui.colouring import height_of, rgb, rows_from_bands
from rtsep.gui.lanes import AXIS_WIDTH, MARKS_HZ, hertz
from rtsep.gui.theme import COLOURS, SOURCE_COLOURS, colour, font
from rtsep.gui.widgets import describe

from rtsep.dsp.jit import Floats
from rtsep.engine.pictures import Pictures
from rtsep.preset.model import Bases, Network, Preset

_FALL = 0.8  # per picture, so that the eye can follow a short note
_FREQUENCY_TICKS = [[(height_of(hz), hertz(hz)) for hz in MARKS_HZ]]


class BasesView(pg.GraphicsLayoutWidget):
    """NMF bases with their activations, or a tracker's bands with its units."""

    def __init__(self) -> None:
        super().__init__()
        self.setBackground(colour("well"))
        self._fixed, self._live = self._add_plot(0, stretch=5), self._add_plot(1, stretch=2)
        self._bars: list[tuple[slice, pg.BarGraphItem]] = []
        self.heights = np.zeros(0, np.float32)
        self._has_bases = False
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
        self._fixed.clear()
        self._live.clear()
        self._bars, self._has_bases = [], bool(preset.bases)
        if preset.bases:
            self._show_bases(preset.bases, preset.bands_hz)
        elif preset.network:
            self._show_bands(preset.network)

    def _show_bases(self, bases: Bases, bands_hz: Floats) -> None:
        shapes = rows_from_bands(bands_hz) @ bases.spectra.T
        shapes = (shapes / (shapes.max(axis=0) + 1e-20)) ** 0.8
        bounds = list(pairwise(np.cumsum([0, *bases.counts])))
        # Within a source, from the lowest to the highest, so that a melody moves sideways.
        centres = -(np.arange(len(shapes)) @ shapes**4) / ((shapes**4).sum(axis=0) + 1e-20)
        self._order = np.concatenate([a + centres[a:b].argsort() for a, b in bounds])
        ground = rgb("well")
        inks = np.repeat(rgb(*SOURCE_COLOURS[: len(bounds)]) - ground, bases.counts, axis=0)
        pixels = (shapes[::-1, self._order, None] * inks + ground).astype(np.uint8)
        count = len(self._order)
        image = pg.ImageItem(pixels, axisOrder="row-major", levels=(0, 255))
        image.setRect(QRectF(0, 0, count, 1))
        self._fixed.addItem(image)
        _frame(
            self._fixed, "BASES: what each source can sound like", count, 0, _FREQUENCY_TICKS, []
        )
        for (first, end), tint in zip(bounds, SOURCE_COLOURS, strict=False):
            self._add_bars(first, end, tint)
        shares = [[(share**0.5, f"{share:.0%}") for share in (0, 0.1, 0.5, 1)]]
        _frame(self._live, "ACTIVATIONS: each basis's share of the sound", count, 0, shares, None)
        self.heights = np.zeros(count, np.float32)

    def _show_bands(self, network: Network) -> None:
        places = [height_of(max(hz, 1)) for hz in network.bands_hz.tolist()]
        for parity, tint in enumerate(("accent", "dim")):  # neighbours overlap by half
            peaks = np.arange(len(places)) % 2 == parity
            self._fixed.plot(
                places, 0.95 * peaks, pen=colour(tint), fillLevel=0, brush=colour(tint, 30)
            )
        title = f"BANDS: the tracker hears through {len(places)} fixed filters"
        _frame(self._fixed, title, 1, 0, [[(0, "0"), (0.95, "1")]], _FREQUENCY_TICKS)
        count = len(network.recurrent) // 6
        self._add_bars(0, count, "accent")
        ticks = [[(-1.0, "−1"), (0.0, "0"), (1.0, "+1")]]
        _frame(self._live, "UNITS: what the tracker keeps in mind", count, -1, ticks, None)
        self.heights = np.zeros(count, np.float32)

    def _add_bars(self, first: int, end: int, tint: str) -> None:
        bars = pg.BarGraphItem(
            x0=np.arange(first, end), width=0.8, height=0, brush=colour(tint), pen=pg.mkPen(None)
        )
        self._live.addItem(bars, ignoreBounds=True)
        self._bars.append((slice(first, end), bars))

    def show_pictures(self, pictures: Pictures) -> None:
        if self._has_bases:
            shares = pictures.activations[-1, self._order] * pictures.power[-1].any()
            self.heights = np.maximum(np.sqrt(shares), _FALL * self.heights)
        else:
            self.heights = pictures.units[-1]
        for part, bars in self._bars:
            bars.setOpts(height=self.heights[part])


Ticks = list[list[tuple[float, str]]] | None


def _frame(plot: pg.PlotItem, title: str, right: int, low: int, left: Ticks, below: Ticks) -> None:
    plot.setTitle(title, color=COLOURS["dim"], size="8pt", justify="left")
    plot.setRange(xRange=(0, right), yRange=(low, 1), padding=0)
    plot.getAxis("left").setTicks(left)
    plot.getAxis("bottom").setTicks(below)
