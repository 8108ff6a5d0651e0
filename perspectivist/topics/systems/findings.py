"""The rankings in words: the answers, the headlines, and what to do."""

from collections.abc import Iterator, Sequence
from typing import Any

from perspectivist.errors import counted
from perspectivist.measures.systems.biases import LENGTH, POSITION
from perspectivist.measures.systems.sources import JUDGE
from perspectivist.readers.systems import HUMANS
from perspectivist.reporting.blocks import Action, Block, Headline, Urgency, answered
from perspectivist.reporting.numbers import with_interval
from perspectivist.stats.estimate import Estimate
from perspectivist.stats.significance import FEWEST_CLUSTERS
from perspectivist.topics.systems.results import Ranking

_MOST_NAMED = 3
_MOST_HEADLINES = 4
_SIDES = {POSITION: "the side shown first", LENGTH: "the longer side"}
_OTHER_SIDES = {POSITION: "the side shown second", LENGTH: "the shorter side"}


def answers(rankings: Sequence[Ranking]) -> Iterator[Block]:
    """The three questions, for each ranking."""
    for ranking in rankings:
        yield from answered(
            {
                ranking.on("Which system is best?"): " ".join(_on_the_best(ranking)),
                ranking.on("Would others rank them otherwise?"): " ".join(_on_others(ranking)),
                ranking.on("Do position and length matter?"): " ".join(_on_biases(ranking)),
            }
        )


def headlines(rankings: Sequence[Ranking]) -> Iterator[Headline]:
    """The leader of each question and, of a single question, what that rests on."""
    for ranking in rankings[:_MOST_HEADLINES]:
        name = ranking.on("First, by the humans")
        if ranking.sets > 1:
            yield Headline(name, "No single ranking", f"{ranking.sets:,} sets that nothing links")
        elif not ranking.contenders:
            yield Headline(name, "Cannot tell", "too few answers for intervals")
        else:
            others = len(ranking.contenders) - 1
            detail = f"{counted(others, 'other')} may be first" if others else "clearly"
            if len(ranking.placed) < len(ranking.largest_set):
                detail += ", of those with an interval"
            yield Headline(name, ranking.contenders[0], detail)
    if len(rankings) > 1:
        return
    ranking = rankings[0]
    yield Headline("Systems", f"{len(ranking.by_humans):,}", f"on {_sample(ranking)}")
    if len(ranking.compared):
        figure = f"{ranking.moves['source'].nunique()} of {len(ranking.compared)}"
        yield Headline("Clearly disagree", figure, "of the judges, factions and groups compared")


def actions(rankings: Sequence[Ranking]) -> Iterator[Action]:
    """What a reader should do before they publish a ranking."""
    for ranking in rankings:
        for urgency, title, words, evidence in _advice(ranking):
            yield Action(urgency, ranking.on(title), words, evidence)


def _advice(ranking: Ranking) -> Iterator[tuple[Urgency, str, str, str]]:
    if ranking.sets > 1:
        yield Urgency.DATA, "Compare systems only within a set", _on_sets(ranking), "ranking"
    elif len(ranking.contenders) == 1:
        yield (
            Urgency.DATA,
            f"Report {_named(ranking.contenders)} as first",
            _lead(ranking),
            "ranking",
        )
    else:
        words = f"{_lead(ranking)} {_how_to_narrow(ranking)}"
        yield Urgency.DATA, "Publish ranges of ranks, and no single winner", words, "ranking"
    kinds = ranking.sources["kind"]
    moving = ranking.moves["source"].unique()
    if judges := [name for name in moving if kinds[name] == JUDGE]:
        words = " ".join(_on_moves(ranking, name) for name in judges[:_MOST_NAMED])
        yield Urgency.RATERS, "Do not take a judge's ranking for the humans'", words, "sources"
    if people := [name for name in moving if kinds[name] != JUDGE]:
        words = " ".join(_on_moves(ranking, name) for name in people[:_MOST_NAMED])
        yield Urgency.VIEWS, "Say whose ranking you publish", words, "sources"
    if biased := _clear_biases(ranking, POSITION):
        yield (
            Urgency.GUIDELINE,
            "Have every pair judged in both orders",
            _first_few(biased),
            "biases",
        )
    if biased := _clear_biases(ranking, LENGTH):
        words = f"{_first_few(biased)} That may be a merit, or may only look like one."
        yield Urgency.TEXTS, "Check that length should count", words, "biases"


def _on_the_best(ranking: Ranking) -> Iterator[str]:
    if ranking.sets > 1:
        yield f"This data cannot tell. {_on_sets(ranking)} In the largest:"
    yield _lead(ranking)
    yield str(ranking.sources["remark"][HUMANS])
    yield f"The ranking rests on {_sample(ranking)}."
    rows = ranking.by_humans
    if separated := [*rows["system"][rows["separation"] != ""]]:
        yield (
            f"All the comparisons that would place {_named(separated)} went one way, so how far "
            "they are from the rest is not known."
        )
    if unknown := [*rows["system"][rows["low"].isna()]]:
        yield f"The answers are too few, or too alike, to give {_named(unknown)} an interval."


def _on_sets(ranking: Ranking) -> str:
    return (
        f"The {len(ranking.by_humans):,} systems fall into {ranking.sets:,} sets that no chain of "
        "comparisons links, so each set is ranked apart."
    )


def _lead(ranking: Ranking) -> str:
    rows = ranking.placed
    if not ranking.contenders:
        return "This data cannot tell which system is first."
    leader, *others = ranking.contenders
    if not others:
        words = f"“{leader}” is clearly first."
    elif len(others) == len(rows) - 1:
        words = f"None of the {len(rows):,} systems is clearly ahead of another."
    else:
        words = (
            f"No score is better than that of “{leader}”, but {len(others):,} more of the "
            f"{len(rows):,} may be first: {_named(others)}."
        )
    if len(rows) < len(ranking.largest_set):
        return f"Of the systems with an interval: {words}"
    return words


def _sample(ranking: Ranking) -> str:
    humans = ranking.sources.loc[HUMANS].to_dict()
    raters = counted(humans["annotators"], "rater")
    if humans["cluster"]:
        return f"{raters} and {counted(humans['clusters'], 'value')} of {humans['cluster']}"
    return f"{raters} and {counted(humans['clusters'], 'text')}"


def _how_to_narrow(ranking: Ranking) -> str:
    humans = ranking.sources.loc[HUMANS].to_dict()
    if humans["cluster"] and humans["clusters"] < FEWEST_CLUSTERS:
        return (
            f"There are only {humans['clusters']} values of {humans['cluster']}. New ones would "
            "narrow the ranges, and so may more raters."
        )
    return "More texts and more raters would narrow the ranges."


def _on_others(ranking: Ranking) -> Iterator[str]:
    compared = ranking.compared
    if compared.empty:
        yield "There is nobody to compare: no judge, no faction that was found, and no group."
        return
    moving = ranking.moves["source"].unique()
    if len(moving):
        yield "Yes."
        yield _first_few([_on_moves(ranking, name) for name in moving])
    is_tested = compared["tested"] > 0
    if unmoved := [*compared.index[is_tested].difference(moving)]:
        yield (
            f"There is no evidence that {_named(unmoved)} would move any system. With wide "
            "intervals, a real difference could be missed."
        )
    if untested := [*compared.index[~is_tested]]:
        yield f"This data cannot tell for {_named(untested)}: too few answers are comparable."
    yield from filter(None, compared["remark"][compared["kind"] == JUDGE])


def _on_moves(ranking: Ranking, source: str) -> str:
    moves = ranking.moves[ranking.moves["source"] == source]
    farthest = moves.iloc[int((moves["rank"] - moves["reference_rank"]).abs().argmax())]
    reference = str(ranking.sources["compared_with"][source])
    return (
        f"Beside {_called(reference)}, {_called(source)} clearly moves "
        f"{counted(len(moves), 'system')}: “{farthest['system']}” goes from rank "
        f"{farthest['reference_rank']} to {farthest['rank']}."
    )


def _on_biases(ranking: Ranking) -> Iterator[str]:
    for kind in (POSITION, LENGTH) if ranking.are_pairs else (LENGTH,):
        rows = ranking.biases[ranking.biases["bias"] == kind]
        if clear := _clear_biases(ranking, kind):
            yield _first_few(clear)
        elif rows["adjusted_low"].notna().any():
            yield f"There is no evidence that {kind} matters, with the systems held equal."
        elif len(rows):
            yield f"This data cannot tell the effect of {kind} from that of the systems."
        elif kind == POSITION:
            yield "The file does not say which side was shown first."
        else:
            yield "No lengths are known to differ. Name the outputs' columns with --length."


def _clear_biases(ranking: Ranking, kind: str) -> list[str]:
    """A sentence for each source with this bias, the strongest first."""
    rows = ranking.biases[ranking.biases["bias"] == kind]
    rows = rows.sort_values("adjusted", key=abs, ascending=False, kind="stable")
    return [
        _on_bias(ranking, row)
        for row in rows.to_dict("records")
        if Estimate.in_row(row, "adjusted").excludes_zero
    ]


def _on_bias(ranking: Ranking, row: dict[Any, Any]) -> str:
    figure, who = ranking.bias(row, "adjusted"), _called(row["source"])
    if ranking.are_pairs:
        side = _SIDES[row["bias"]]
        if figure.value < 0.5:
            side, figure = _OTHER_SIDES[row["bias"]], figure.scaled(-1, offset=1)
        return f"With {who}, {side} wins {with_interval(figure, '.0%')} between equal systems."
    change = with_interval(figure, "+.2f")
    return f"With {who}, a system's rating changes by {change} when its output is twice as long."


def _called(source: str) -> str:
    if source == HUMANS:
        return "the humans"
    return source if source.startswith(("the other ", "faction ")) else f"“{source}”"


def _named(names: Sequence[str]) -> str:
    shown = ", ".join(f"“{name}”" for name in names[:_MOST_NAMED])
    rest = len(names) - _MOST_NAMED
    return f"{shown} and {rest:,} more" if rest > 0 else shown


def _first_few(sentences: Sequence[str]) -> str:
    rest = len(sentences) - _MOST_NAMED
    shown = " ".join(sentences[:_MOST_NAMED])
    return f"{shown} The tables have {rest:,} more." if rest > 0 else shown
