"""What texts share: a document, a prompt or a query. Texts that share one are not independent."""

import re
from collections.abc import Iterator

from perspectivist.errors import InputError, counted, quote
from perspectivist.readers.cells import Cells
from perspectivist.readers.columns.names import called, is_called
from perspectivist.readers.judges.identity import Humans
from perspectivist.readers.judges.texts import Clusters, Described
from perspectivist.readers.ledger import UNREAD, Ledger

# Fewer values are kinds of text, such as two languages, and no sample of documents.
FEWEST_CLUSTERS = 5
# The value of `--cluster` that takes the texts for independent.
NO_CLUSTERS = "none"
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


def columns_to_carry(humans: Humans, stated: str | None) -> list[str]:
    """The columns that may turn out to group the texts."""
    if stated is not None:
        return [] if stated == NO_CLUSTERS else [stated]
    unread, fields = humans.roles.get(UNREAD, []), humans.roles.get("text", [])
    named = [name for name in (*fields, *unread) if is_called(name, *_SHARED, "questionid")]
    return [*named, *fields] if len(fields) > 1 else named


def clusters_of(described: Described, stated: str | None, ledger: Ledger) -> Clusters | None:
    """What the user named, or else the first thing that groups the rated texts, or all texts.

    That takes five or more groups, of two or more texts on average.
    """
    rated = described.ratings.texts.count
    if stated == NO_CLUSTERS:
        return None
    if stated is not None:
        values = described.column(stated, ledger)
        groups = values[values != ""].nunique()
        if groups < FEWEST_CLUSTERS:
            raise InputError(
                f"--cluster {quote(stated)} puts the texts in {counted(groups, 'group')}, "
                f"and an interval needs {FEWEST_CLUSTERS}. Rate texts from more of them. If they "
                "are kinds of text, and no sample, drop --cluster."
            )
        return Clusters(quote(stated), _apart_if_blank(values))
    for name, values in _candidates(described):
        apart = _apart_if_blank(values)
        if _are_groups(apart[:rated]) or _are_groups(apart):
            return Clusters(name, apart)
    return None


def _are_groups(values: Cells) -> bool:
    return FEWEST_CLUSTERS <= values.nunique() <= len(values) / 2


def _apart_if_blank(values: Cells) -> Cells:
    """A text without a value shares nothing."""
    return values.mask(values == "", " " + values.index.to_series())


def _candidates(described: Described) -> Iterator[tuple[str, Cells]]:
    """Columns with a usual name, then other fields from the longest, then the start of the ids."""
    ratings = described.ratings
    fields, roles = ratings.pairs.text_fields(), described.humans.roles
    unread = roles.get(UNREAD, [])
    # A lone wording has lost its heading, and several items may share it.
    others = [*(name for name in roles.get("text", []) if name not in fields), *unread]

    def field(name: str) -> Cells:
        values = fields[name].reindex(described.keys)
        return values.fillna(described.column(name)) if values.hasnans else values

    for tier in _SHARED:
        yield from ((quote(n), field(n)) for n in fields.columns if is_called(n, tier))
        yield from ((quote(n), described.column(n)) for n in others if is_called(n, tier))
    if len(fields.columns) > 1:
        for name in sorted(fields.columns, key=lambda name: -fields[name].str.len().mean()):
            yield quote(name), field(name)
    # In MT-Bench it is the prompt. Beside a document it is a rubric's question, so it comes late.
    yield from ((quote(n), described.column(n)) for n in called(unread, "questionid"))
    if ratings.wording is not None:
        ids = described.keys.to_series()
        for pattern in _STEM:
            stems = ids.str.extract(pattern, flags=re.DOTALL | re.IGNORECASE)[0]
            if stems[: ratings.texts.count].notna().all():
                yield "the start of their ids", stems.fillna("")
                break
