"""What texts share: a document, a prompt or a query. Texts that share one are not independent."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from perspectivist.data.ratings import Ratings
from perspectivist.errors import quote
from perspectivist.readers.cells import Cells, tidy_ids
from perspectivist.readers.columns.names import called, is_called
from perspectivist.readers.judges.identity import Humans
from perspectivist.readers.judges.matching import on_texts
from perspectivist.readers.ledger import UNREAD, Ledger

# Fewer values are kinds of text, such as two languages, and no sample of documents.
FEWEST_CLUSTERS = 5
# In tiers: many questions may be asked of a document, and many responses given to a prompt.
_NOUNS = (
    "doc|document|article|conversation|conv|dialog|dialogue|thread|story|paper|image|video",
    "prompt|query|qid|instruction|context|passage|post",
)
_SHARED = [f"(source|input|user)?({n})(id|idx|no|number|name|title|text|url)?" for n in _NOUNS]
# `a17__tone`, `a17_q3` and `doc17_3` are about 17. Which part of `v1_10` is shared is not known.
_STEM = (
    r"^(.+)__.+$",
    r"^(.+)[_:#/|-][a-z][^_:#/|-]*$",
    rf"^((?:{'|'.join(_NOUNS)})[_-]?\d+)[_:#/|-]\d+$",
)


@dataclass(frozen=True, eq=False)
class Clusters:
    """Texts in groups.

    Attributes:
        name: What they share, as a sentence says it.
        of_text: Each text's value of that, indexed by `texts.names`.
    """

    name: str
    of_text: Cells


def clusters_of(ratings: Ratings, humans: Humans) -> Clusters | None:
    """The first thing that parts the texts into five or more groups, of two or more on average."""
    texts = ratings.texts.names
    for name, values in _candidates(ratings, humans):
        # A text without a value shares nothing.
        values = values.mask(values == "", " " + texts.to_series())
        if FEWEST_CLUSTERS <= values.nunique() <= len(texts) / 2:
            return Clusters(name, values)
    return None


def _candidates(ratings: Ratings, humans: Humans) -> Iterator[tuple[str, Cells]]:
    """Columns with a usual name, then other fields from the longest, then the start of the ids."""
    fields, unread = ratings.pairs.text_fields(), humans.roles.get(UNREAD, [])
    for tier in _SHARED:
        yield from ((quote(n), fields[n]) for n in fields.columns if is_called(n, tier))
        yield from ((quote(n), _by_text(n, ratings, humans)) for n in unread if is_called(n, tier))
    if len(fields.columns) > 1:
        for name in sorted(fields.columns, key=lambda name: -fields[name].str.len().mean()):
            yield quote(name), fields[name]
    # In MT-Bench it is the prompt. Beside a document it is a rubric's question, so it comes late.
    yield from ((quote(n), _by_text(n, ratings, humans)) for n in called(unread, "questionid"))
    if ratings.wording is not None:
        ids = ratings.texts.names.to_series()
        for pattern in _STEM:
            stems = ids.str.extract(pattern, flags=re.DOTALL | re.IGNORECASE)[0]
            if stems.notna().all():
                yield "the start of their ids", stems
                break


def _by_text(name: str, ratings: Ratings, humans: Humans) -> Cells:
    """Each text's lowest value in a column that the ratings were read without."""
    rows = humans.texts.assign(value=tidy_ids(humans.sheet.table.get(name))).drop_duplicates()
    rows = rows.assign(judge="", id_item="", id_wording="", id_mirror="", id_exchanged=False)
    values = on_texts(rows, ratings, Ledger()).groupby("text")["value"].min()
    return values.reindex(ratings.texts.names).fillna("")
