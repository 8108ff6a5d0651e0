"""The report on how the annotators rate."""

from collections.abc import Iterator

from perspectivist.experiments.annotators.findings import Tables, titled_tables
from perspectivist.experiments.labels import report as labels
from perspectivist.experiments.panel import report as panel
from perspectivist.experiments.panel import wording
from perspectivist.experiments.panel.measure import PANELS
from perspectivist.inference.signal import ONLY_POSITIONS
from perspectivist.reporting.blocks import (
    ANNOTATOR,
    COUNT,
    P_VALUE,
    SHARE,
    Block,
    Plot,
    Points,
    Roster,
    Section,
    Table,
    Text,
    section,
)
from perspectivist.reporting.charts import (
    Heatmap,
    Histograms,
    Scatter,
)
from perspectivist.reporting.provenance import PERSPECTIVES, cited
from perspectivist.study.disclosure import Disclosure
from perspectivist.study.result import Run, manifest_of

_WORTH_SHOWING = 0.1
_MOST_CORRELATED = 60
_QUESTION = {"question": ("Question", "")}
_METHOD = (
    "We compared each pair of annotators by Cohen's κ and Kendall's τ-b on their shared "
    "texts. Following Mieleszczenko-Kowszewicz et al. (2023), an annotator's Human Bias is "
    "the mean z-score of their ratings among each text's ratings, and a text's controversy is the "
    "entropy of its ratings."
)


def sections(run: Run) -> Iterator[Section]:
    """The figures and tables behind the findings."""
    tables = titled_tables(run)
    yield from (each for each in panel.sections(run) if each.key != "annotators")
    yield from labels.sections(run)
    yield from section("annotators", "The annotators", _people(run, tables))
    yield from section("agreement", "Agreement in pairs", _agreement(tables))
    yield from section("consistency", "Agreement with oneself", _consistency(tables))
    yield from section("traits", "Traits", _traits(run, tables))
    yield from section("texts", "A sample of divisive and clear texts", _selection(tables))
    yield from section("questions", "The questions", _questions(tables))


def methods(run: Run) -> Iterator[Block]:
    """What was done, in the past tense."""
    yield from (*panel.methods(run), *labels.methods(run))
    yield from cited(_METHOD, [PERSPECTIVES], manifest_of(run).datasets)


def _agreement(tables: Tables) -> Iterator[Block]:
    if "pairs" not in tables:
        return
    pairs, means = tables["pairs"], {"kappa": "κ", "kappa_binarised": "Binarised κ", "tau": "τ"}
    caption = "How many pairs of annotators agree how much, over all questions."
    known = {title: pairs[name] for name, title in means.items() if pairs[name].notna().any()}
    if known:
        yield Plot("pairs", caption, Histograms(known))
    yield Table.picked(
        "agreement",
        "Means over the pairs. Those that share few texts count as much as the others.",
        tables["questions"].dropna(axis=1, how="all"),
        _QUESTION
        | {"pairs": ("Pairs", COUNT)}
        | {
            name: (title, ".3f")
            for name, title in (means | {"tau_bias_gap": "τ with bias gap"}).items()
        },
    )


def _people(run: Run, tables: Tables) -> Iterator[Block]:
    people, profiles = tables["annotators"], panel.profiles(run)
    questions = tables["questions"]
    positional = questions["question"][questions["nothing_to_tell"] == ONLY_POSITIONS]
    people = people[~people["question"].isin(positional)]
    if people.empty:
        return
    meanings: list[str] = []
    if len(profiles):
        meanings += wording.MEANINGS
        datasets = tables[PANELS][["dataset", "question"]]
        people = people.merge(profiles.merge(datasets), "left", ["question", "annotator"])
    both = people.reindex(columns=["human_bias", "weighted_conformity"]).dropna()
    if len(both):
        titles = "Human Bias: above or below the others", "Weighted conformity"
        chart = Scatter(both["human_bias"], both["weighted_conformity"], titles)
        yield Plot("bias", "Each annotator's bias and conformity, on each question.", chart)
    columns = {"annotator": (ANNOTATOR, "")}
    if len(tables["questions"]) > 1:
        columns |= _QUESTION
    columns |= {"n_ratings": ("Ratings", COUNT), **wording.COLUMNS}
    columns |= {
        "mean": ("Mean", ".2f"),
        "human_bias": ("Human Bias", ".2f"),
        "conformity": ("With the majority", SHARE),
        "self_strict": ("Same on a repeat", SHARE),
    }
    shown = people.sort_values("human_bias", key=abs, ascending=False, kind="stable")
    shown = shown.dropna(axis=1, how="all")
    caption = "Every annotator."
    if "human_bias" in shown:
        caption = "Every annotator, the most biased first."
    yield Roster(Table.picked("annotators", caption, shown, columns))
    if "conformity" in shown:
        cuts = " or ".join(
            f"{each:g}" for each in sorted(set(tables["questions"]["threshold"].dropna()))
        )
        meanings += [
            "Human Bias is the mean z-score of their ratings among each text's ratings.",
            f"With the majority counts a rating above {cuts} as yes and any other as no, and is "
            "how often they then side with most raters of the text. --threshold moves that cut.",
        ]
    yield Points(meanings, "What the columns mean")


def _consistency(tables: Tables) -> Iterator[Block]:
    shares = {
        "strict": "Same",
        "soft": "Within a step",
        "strict_nonzero": "Same*",
        "soft_nonzero": "Within a step*",
    }
    yield Table.picked(
        "repeats",
        "Second ratings against first ones. *Without pairs that are both at the lowest point. "
        "The last column correlates their change with that in Back Saturation: how high the five "
        "ratings before were.",
        tables["questions"].query("repeats > 0").dropna(axis=1, how="all"),
        _QUESTION
        | {"repeats": ("Repeats", COUNT)}
        | {f"self_{name}": (title, SHARE) for name, title in shares.items()}
        | {"saturation_change": ("With context", ".2f")},
    )
    if "repeats_by_day" in tables:
        days = tables["repeats_by_day"]
        days = days.assign(
            same_day=days["same_day"].map({True: "the same day", False: "another day"})
        )
        columns = _QUESTION | {"same_day": ("Repeated on", "")}
        columns |= {each: (each.capitalize(), COUNT) for each in ("lower", "equal", "higher")}
        yield Table.picked(
            "repeats-by-day", "How the second rating compares.", days, columns, "By day"
        )


def _traits(run: Run, tables: Tables) -> Iterator[Block]:
    if "traits" not in tables:
        return
    columns = {"trait": ("Trait", ""), "annotators": ("Annotators", COUNT), "mean": ("Mean", ".2f")}
    yield Table.picked(
        "traits", "Each trait's scores.", tables["traits"], columns | {"sd": ("SD", ".2f")}
    )
    if not Disclosure.of(run).shows_correlations:
        yield Text(
            "The traits' correlations are left out: with so few annotators, they would give away "
            "each one's scores. trait_bias.parquet and --real-names have them.",
            "muted",
        )
        return
    found = tables["trait_bias"].sort_values("r", key=abs, ascending=False)
    yield Table.picked(
        "trait-bias",
        f"Correlations of at least {_WORTH_SHOWING} between a trait and Human Bias, unadjusted.",
        found[found["r"].abs() >= _WORTH_SHOWING],
        {"trait": ("Trait", "")} | _QUESTION | {"r": ("r", ".2f"), "p": ("p", P_VALUE)},
    )
    order = tables["correlations"]["first"].unique()[:_MOST_CORRELATED]
    matrix = (
        tables["correlations"].pivot(index="first", columns="second", values="r").loc[order, order]
    )
    caption = (
        "Traits, biases and ratings, correlated over all ratings. These rows are not independent."
    )
    yield Plot("correlations", caption, Heatmap(matrix, "r", signed=True))


def _selection(tables: Tables) -> Iterator[Block]:
    if "selection" in tables:
        chosen = tables["selection"]
        chosen = chosen.assign(end=chosen["end"].map({"top": "divisive", "bottom": "clear"}))
        columns = {
            "text": ("Text", ""),
            "end": ("Chosen as", ""),
            "ranking": ("Ranked over the questions by", ""),
        }
        caption = (
            "Two thirds are the most divisive and a third the clearest, as "
            "Mieleszczenko-Kowszewicz et al. chose texts for new annotators. Rating these again "
            "is not known to give better labels than rating any others. --budget sets their "
            "number."
        )
        if len(tables["questions"]) == 1:
            del columns["ranking"]
        yield Roster(
            Table.picked(
                "selection", caption, chosen, columns | {"controversy": ("Controversy", ".2f")}
            )
        )


def _questions(tables: Tables) -> Iterator[Block]:
    columns = _QUESTION | {
        each: (each.capitalize(), COUNT) for each in ("ratings", "texts", "annotators")
    }
    columns |= {
        "mean": ("Mean", ".2f"),
        "zero_share": ("At the lowest point", SHARE),
        "no_decision_share": ("No decision", SHARE),
        "controversy": ("Controversy", ".2f"),
    }
    known = tables["questions"].dropna(axis=1, how="all")
    yield Table.picked("questions", "One rating for each text and annotator.", known, columns)
