"""A chart as files: SVG for the page at each width, and PDF for a paper."""

import warnings
from io import BytesIO
from typing import Any
from unittest.mock import patch

from fontTools.subset import load_font
from fontTools.ttLib import TTFont
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.text import Text

from dashboards.canvas import NARROW, STYLE
from dashboards.figures import draw
from dashboards.fonts import fonts_for
from perspectivist.reporting.charts import Chart

FOR_A_PHONE, LACKS = "phone.svg", "lacks.txt"

_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_MOST_NAMED = 20
# A PDF's letters are placed already, and trimming a font's rules for that is most of its time.
_LAYOUT_TABLES = ("GDEF", "GPOS", "GSUB", "MATH", "kern")


def rendered(chart: Chart) -> dict[str, bytes]:
    """Draw a chart, and return its files by their endings.

    There are always `svg` and `pdf`. A wide figure also has `FOR_A_PHONE`, and one whose PDF shows
    boxes in place of letters says so in `LACKS`.
    """
    plain = fonts_for("")
    with rc_context(STYLE | plain.style):
        figure = draw(chart)
    fonts = fonts_for("".join(each.get_text() for each in figure.findobj(Text)))
    with rc_context(STYLE | fonts.style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # Said once, below.
        figure = laid_out(figure if fonts == plain else draw(chart))
        files = {kind: _saved(figure, kind) for kind in _UNDATED}
        if figure.get_figwidth() > NARROW:
            files[FOR_A_PHONE] = _saved(laid_out(draw(chart, phone=True)), "svg")
    if fonts.lacking:
        letters = " ".join(fonts.lacking[:_MOST_NAMED])
        if len(fonts.lacking) > _MOST_NAMED:
            letters += " …"
        files[LACKS] = (
            f"This figure's PDF has boxes in place of {letters}, for which no font was installed. "
            "Install one, such as a Noto font, and rebuild the report with `perspectivist report`. "
            "Its SVG has every letter.\n"
        ).encode()
    return files


def laid_out(figure: Figure) -> Figure:
    """Fix a figure's layout, which would otherwise be worked out anew for each file."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    return figure


def _saved(figure: Figure, kind: str) -> bytes:
    content = BytesIO()
    with patch("fontTools.subset.load_font", _without_layout):
        figure.savefig(content, format=kind, metadata=_UNDATED[kind])
    return content.getvalue()


def _without_layout(*arguments: Any, **options: Any) -> TTFont:
    font = load_font(*arguments, **options)
    for table in _LAYOUT_TABLES:
        if table in font:
            del font[table]
    return font
