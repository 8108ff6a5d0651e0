"""The report's figures, as SVG."""

from io import StringIO
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from perspectivist.inference.summary import Summary

# Okabe and Ito's colours, which people with any colour vision can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "osD^v"
_STYLE: dict[Any, Any] = {
    "svg.hashsalt": "perspectivist",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def draw_figures(summary: Summary) -> dict[str, str]:
    """Each figure that this summary can fill, by name."""
    figures = {}
    with rc_context(_STYLE):
        if summary.algorithms:
            figures["algorithms"] = _algorithms(summary)
        if any(each.nmse_by_disagreement for each in summary.algorithms.values()):
            figures["disagreement"] = _disagreement(summary)
    return figures


def _algorithms(summary: Summary) -> str:
    figure, axes = _canvas(height=1.0 + 0.3 * len(summary.algorithms))
    for row, errors in enumerate(summary.algorithms.values()):
        if errors.nmse.ci:
            axes.hlines(row, *errors.nmse.ci, color=_COLOURS[0])
        axes.plot(errors.nmse.mean, row, "o", color=_COLOURS[0])
    axes.set_yticks(range(len(summary.algorithms)), list(summary.labelled()))
    axes.set_ylim(len(summary.algorithms) - 0.5, -0.5)
    axes.set_xlim(0, 1.1 * axes.get_xlim()[1])
    axes.set_xlabel("Test NMSE (lower is better)")
    return _svg(figure)


def _disagreement(summary: Summary) -> str:
    figure, axes = _canvas(height=3.4)
    for i, (name, errors) in enumerate(summary.labelled().items()):
        if errors.nmse_by_disagreement:
            colour, marker = _COLOURS[i % len(_COLOURS)], _MARKERS[i % len(_MARKERS)]
            axes.plot(errors.nmse_by_disagreement, color=colour, marker=marker, label=name)
    axes.set_xticks(range(5), ["least", "2", "3", "4", "most"])
    axes.set_xlabel("Fifths of the annotators, by how much they disagree with others")
    axes.set_ylabel("Test NMSE")
    axes.set_ylim(bottom=0)
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return _svg(figure)


def _canvas(height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(7.5, height), layout="constrained")
    return figure, figure.add_subplot()


def _svg(figure: Figure) -> str:
    drawing = StringIO()
    figure.savefig(drawing, format="svg", metadata={"Date": None})
    return drawing.getvalue()
