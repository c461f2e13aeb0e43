"""Draws a scan, a band or a spectrum on a matplotlib axis."""

import re
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.mathtext import MathTextParser
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from . import _native
from .record import Band, Floats, Scan, Spectrum

_LEVEL = "flavfit level"


def prepare(ax: Axes | None, color: Any) -> tuple[Axes, Any]:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.gca()
    if color is None:
        # An empty line takes the next colour of the axis's cycle.
        (probe,) = ax.plot([], [])
        color = probe.get_color()
        probe.remove()
    return ax, color


def band(ax: Axes, band: Band, color: Any, label: str | None, style: dict[str, Any]) -> None:
    for low, high in zip(band.low, band.high, strict=True):
        ax.fill_between(band.at, low, high, color=color, alpha=0.25, linewidth=0)
    levels = ", ".join(_percent(level) for level in band.levels)
    ax.plot(band.at, band.central, color=color, label=label or f"Best fit ({levels} CL)", **style)
    ax.margins(x=0)
    ax.set(xlabel=_literal(band.over), ylabel=_label(band.label, band.formula))


def spectrum(
    ax: Axes, pull_ax: Axes | None, data: Spectrum, color: Any, label: str | None, style: dict[str, Any]
) -> None:
    has_bins = len(data.low) > 0

    def line(heights: Floats, **look: Any) -> None:
        if len(data.curve_at) > 0:
            ax.plot(data.curve_at, heights, **look)
        elif has_bins:
            ax.plot(np.column_stack([data.low, data.high]).ravel(), np.repeat(heights, 2), **look)
        else:
            ax.plot(data.at, heights, **look)

    line(data.curve if len(data.curve_at) > 0 else data.predicted, color=color, label=label or "Fit")
    for name, heights in data.components.items():
        line(heights, linestyle="--", linewidth=1, label=_label(name if "\\" in name else None, name))
    widths = np.array([data.at - data.low, data.high - data.at]) if has_bins else None
    errors = np.sqrt(data.measured) if data.counts else data.error
    ax.errorbar(
        data.at, data.measured, errors, widths, **{"fmt": ".", "color": "black", "label": "Data", **style}
    )
    ax.set(ylabel="Events" if data.counts else _literal(data.measurement))
    if pull_ax is not None:
        pull_ax.axhline(0, color="grey", linewidth=0.8)
        pull_ax.vlines(data.at, 0, data.pull, color=color)
        pull_ax.plot(data.at, data.pull, ".", color=color)
        pull_ax.set(ylabel="Pull")
    unit = f" [{_literal(data.unit)}]" if data.unit else ""
    (pull_ax or ax).set(xlabel=_label(data.label, data.variable) + unit)


def scan(
    ax: Axes,
    native: _native.Record,
    name: str,
    scan: Scan,
    color: Any,
    label: str | None,
    log: bool,
    style: dict[str, Any],
) -> None:
    if label is None:
        levels = ", ".join(_percent(contour.level) for contour in scan.contours)
        label = _literal(scan.label or name) + (f" ({levels} CL, {scan.dof} dof)" if levels else "")
    titles = [_title(*native.axis_title(variable)) for variable in scan.over]
    if len(scan.over) == 2:
        _regions(ax, scan, color, label, style)
    else:
        stretches = native.exact_curve(name) if scan.toys is None else native.wilks_curve(name)
        _curve(ax, scan, stretches, color, label, style)
        _levels(ax, scan)
        titles.append("CL$_s$" if scan.method.endswith("cls") else "1 − CL")
        if log:
            ax.set_yscale("log")
        ax.set_ylim((1e-4, 1.5) if ax.get_yscale() == "log" else (0.0, 1.05))
    ax.set(xlabel=titles[0], ylabel=titles[1])


def _curve(
    ax: Axes, scan: Scan, stretches: list[list[list[float]]], color: Any, label: str, style: dict[str, Any]
) -> None:
    ax.margins(x=0)
    # A row of NaN leaves a gap where a fit failed.
    smooth = np.array([point for stretch in stretches for point in (*stretch, [np.nan] * 2)]).reshape(-1, 2)
    order = np.argsort(scan.axes[0])
    at, p_value = scan.axes[0][order], scan.p_value[order]
    if scan.expected:
        expected = {band.sigma: band.p_value[order] for band in scan.expected}
        for sigma, shade in ((2, "gold"), (1, "limegreen")):
            ax.fill_between(at, expected[-sigma], expected[sigma], color=shade, linewidth=0, zorder=0.5)
        ax.plot(at, expected[0], color="black", linestyle="--", linewidth=1)
    if scan.toys is None:
        ax.plot(*smooth.T, color=color, label=label, **style)
        return
    if not scan.expected:
        ax.plot(*smooth.T, color=color, linewidth=0.8, alpha=0.5)
    is_bound = np.zeros(len(at), bool) if scan.p_value_is_bound is None else scan.p_value_is_bound[order]
    errors = None if scan.p_value_error is None else scan.p_value_error[order][~is_bound]
    ax.errorbar(at[~is_bound], p_value[~is_bound], errors, fmt=".", color=color, label=label, **style)
    ax.plot(at[is_bound], p_value[is_bound], "v", color=color, markersize=3, fillstyle="none")


def _levels(ax: Axes, scan: Scan) -> None:
    """A line at each level that an earlier scan on this axis has not drawn."""
    drawn = {line.get_gid() for line in ax.lines}
    for interval in scan.intervals:
        gid, height = f"{_LEVEL} {interval.level}", 1 - interval.level
        if gid not in drawn:
            ax.axhline(height, color="grey", linestyle=":", linewidth=0.8, gid=gid)
            text, place = " " + _percent(interval.level), ax.get_yaxis_transform()
            ax.annotate(text, (1, height), xycoords=place, color="grey", fontsize="small", va="center")


def _regions(ax: Axes, scan: Scan, color: Any, label: str, style: dict[str, Any]) -> None:
    # One path for each level, so that its holes stay empty. The inner ones are darker, since they overlap.
    for contour in scan.contours:
        if contour.polygons:
            outlines = (Path(np.vstack([corners, corners[:1]]), closed=True) for corners in contour.polygons)
            patch = PathPatch(
                Path.make_compound_path(*outlines),
                facecolor=to_rgba(color, 0.3),
                edgecolor=color,
                label=label,
            )
            patch.set(**style)
            ax.add_patch(patch)
            label = "_nolegend_"
        for corners in (*contour.inner, *contour.outer):
            ax.plot(*np.vstack([corners, corners[:1]]).T, color=color, linestyle=":", linewidth=0.6)
    corners = np.array([[axis.min(), axis.max()] for axis in scan.axes]).T
    inside = ((corners[0] <= scan.best) & (scan.best <= corners[1])).all(axis=1)
    ax.plot(*scan.best[inside].T, "*", color=color, markeredgecolor="black", markeredgewidth=0.5)
    if scan.status is not None:
        rows, columns = np.nonzero(scan.status == "failed")
        ax.plot(scan.axes[0][rows], scan.axes[1][columns], "x", color="red")
    ax.update_datalim(corners)
    ax.margins(0)
    ax.autoscale_view()


def _title(latex: str, plain: str) -> str:
    """The LaTeX form, if matplotlib can set all of it."""
    if re.search(r"[\\{}~]", "".join(latex.split("$")[::2])):
        return _literal(plain)
    try:
        MathTextParser("path").parse(latex)
    except ValueError:
        return _literal(plain)
    return latex


def _label(label: str | None, name: str) -> str:
    return _literal(name) if label is None else _title(label if "$" in label else f"${label}$", name)


def _percent(level: float) -> str:
    return f"{100 * level:.{1 if level < 0.999 else 5}f}%"


def _literal(text: str) -> str:
    return text.replace("$", r"\$")
