"""The fonts of a figure: Matplotlib's own, and the computer's for the scripts that it lacks."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from unicodedata import category

from fontTools.ttLib import TTFont
from matplotlib import get_data_path
from matplotlib.font_manager import findSystemFonts, fontManager
from matplotlib.ft2font import FaceFlags, FT2Font, StyleFlags

_FULL = Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
_OWN_FAMILY = "DejaVu Sans"


@dataclass(frozen=True)
class Fonts:
    """The fonts for some letters.

    Attributes:
        families: Their names, in the order in which they are tried.
        lacking: The letters that no font on this computer has.
        pdf_type: How a PDF holds them. Matplotlib embeds only TrueType outlines whole.
    """

    families: tuple[str, ...]
    lacking: str = ""
    pdf_type: int = 42

    @property
    def style(self) -> dict[Any, Any]:
        return {"font.family": [*self.families, "sans-serif"], "pdf.fonttype": self.pdf_type}


def fonts_for(text: str) -> Fonts:
    """Choose fonts that have all of a text's letters, as far as this computer's do."""
    # Joiners and variation selectors have no shape of their own.
    shaped = {
        each for each in text if category(each)[0] != "C" and not "\ufe00" <= each <= "\ufe0f"
    }
    own = _own_font()
    return _covering(frozenset(each for each in shaped if not own.get_char_index(ord(each))))


@cache
def _covering(letters: frozenset[str]) -> Fonts:
    if not letters:
        return Fonts((_OWN_FAMILY,))
    offers = _offers(letters)
    families, left, pdf_type = [_OWN_FAMILY], set(letters), 42
    while offers and left & offers[best := max(offers, key=lambda path: len(left & offers[path]))]:
        left -= offers[best]
        fontManager.addfont(best)
        families.append(FT2Font(best).family_name)
        with TTFont(best, fontNumber=0, lazy=True) as font:
            pdf_type = pdf_type if "glyf" in font else 3
    return Fonts(tuple(families), "".join(sorted(left)), pdf_type)


def _offers(letters: frozenset[str]) -> dict[str, set[str]]:
    """Which letters each regular font has. Matplotlib's own list misses fonts installed since."""
    offers = {}
    # Of two that offer as much, the first is taken: one without serifs.
    for path in sorted(findSystemFonts(), key=lambda path: ("Sans" not in path, len(path), path)):
        with suppress(OSError, RuntimeError):  # FreeType cannot read it.
            font = FT2Font(path)
            # Fonts in colour cannot be embedded, and a last resort has a box for every letter.
            drawable = (
                FaceFlags.SCALABLE in font.face_flags and FaceFlags.COLOR not in font.face_flags
            )
            if drawable and font.style_flags == StyleFlags.NORMAL and "LastResort" not in path:
                offers[path] = {each for each in letters if font.get_char_index(ord(each))}
    return offers


@cache
def _own_font() -> FT2Font:
    return FT2Font(os.fspath(_FULL))
