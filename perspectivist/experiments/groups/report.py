"""The report on groups of annotators."""

from collections.abc import Hashable, Iterator

import pandas as pd

from perspectivist.errors import counted
from perspectivist.experiments.groups import odds
from perspectivist.experiments.groups.classifiers import EVERYONE, INTERSECTION
from perspectivist.experiments.groups.findings import odds_blocks, shown_odds, with_titles
from perspectivist.reporting.blocks import (
    COUNT,
    P_VALUE,
    SHARE,
    Block,
    Plot,
    Section,
    Table,
    section,
)
from perspectivist.reporting.charts import Heatmap
from perspectivist.reporting.provenance import PREFERENCES, cited
from perspectivist.reporting.rounding import GroupColumns
from perspectivist.study.disclosure import Disclosure
from perspectivist.study.result import Run, manifest_of, table_of

_MOST_PLOTS = 12
_GROUP = {"attribute": ("Attribute", ""), "level": ("Level", "")}
_COMPARED = {"first": ("First", ""), "second": ("Second", "")}
_KS = {"ks": ("KS", ".2f"), "p": ("p", P_VALUE)}
_MEDIANS = (
    _COMPARED
    | {f"{n}_median": (f"{n.capitalize()} median", ".3f") for n in ("first", "second")}
    | _KS
)
# The caption and the columns of each table that is shown as it is.
_PLAIN = {
    "groups": (
        "How each group rates. Unalikeability is taken on texts that two members rated, and "
        "grows with the number of raters.",
        _GROUP
        | {"annotators": ("Annotators", COUNT), "positive_share": ("Positive", SHARE)}
        | {"unalikeability": ("Unalikeability", ".2f"), "raters": ("Raters per text", ".1f")},
    ),
    "coincidence": (
        "How often a group's answers to the two questions are the same.",
        _GROUP | {"rows": ("Ratings", COUNT), "coincidence": ("The same", SHARE)},
    ),
    "categories": ("The unalikeability of each two categories' texts.", _MEDIANS),
    "batches": (
        "The unalikeability in each two batches, among texts with equally many raters.",
        {"raters": ("Raters", COUNT)} | _MEDIANS,
    ),
    "batch_labels": (
        "Each batch's ratings, and how many texts' majority changes without the batch.",
        {"batch": ("Batch", ""), "rating": ("Rating", "g"), "share": ("Share", SHARE)}
        | {"majorities_changed": ("Majorities changed", COUNT)},
    ),
    "classifier_tests": (
        "Two groups' classifiers, compared over the seeds on everyone's test ratings.",
        {"attribute": ("Attribute", "")} | _COMPARED | {"ks": _KS["ks"]},
    ),
    "accuracy": (
        "The control's accuracy on texts that are at least this unalike.",
        {"least_unalikeability": ("Unalikeability", ".1f"), "accuracy": ("Accuracy", ".1%")},
    ),
    "size_effects": (
        "Accuracy on an intersection, regressed on its number of annotators.",
        {"model": ("Model", ""), "slope": ("Slope", ".2g"), "p": ("p", P_VALUE)},
    ),
}
# The means and sums over a group's members in those tables.
_OVER_MEMBERS = {
    "groups": GroupColumns(plain=("positive_share", "unalikeability", "raters")),
    "coincidence": GroupColumns(plain=("rows", "coincidence")),
}
_CLASSIFIERS = (
    " For each of {seeds}, we split the texts 80/10/10 and trained {algorithms} on each group's "
    "ratings, and a control on all. Each threshold maximised balanced accuracy on the validation "
    "ratings of the group that was scored. The ensemble is the majority vote of the groups' "
    "classifiers."
)


def sections(run: Run) -> Iterator[Section]:
    """The figures and tables behind the findings."""
    yield from section(
        "odds", "How the groups rate", [*_odds(run), *_plain(run, "groups", "coincidence")]
    )
    yield from section("texts", "Where ratings differ", [*_unalikeability(run), *_kinds(run)])
    checks = _plain(run, "classifier_tests", "accuracy", folded=True)
    yield from section("classifiers", "A classifier for each group", [*_classifiers(run), *checks])
    yield from section("ensemble", "The ensemble", [*_ensemble(run), *_plain(run, "size_effects")])


def methods(run: Run) -> Iterator[Block]:
    """What was done, in the past tense."""
    manifest = manifest_of(run)
    paragraph = odds.METHOD
    if "p_jackknife" in table_of(run, odds.ODDS):
        paragraph += odds.TESTS
    paragraph += f" Groups of fewer than {manifest.config['min_group']} annotators were left out."
    if algorithms := ", ".join(manifest.algorithms().values()):
        paragraph += _CLASSIFIERS.format(
            seeds=counted(manifest.config["seeds"], "seed"), algorithms=algorithms
        )
    yield from cited(paragraph, [PREFERENCES], manifest.datasets)


def _odds(run: Run) -> Iterator[Block]:
    shown = shown_odds(run)
    if len(shown):
        yield from odds_blocks(run, shown)


def _kinds(run: Run) -> Iterator[Block]:
    yield from _plain(run, "categories")
    if len(found := table_of(run, "category_odds_ratios")):
        yield odds.numbers("category-odds-ratios", odds.adjusted(found), "")
    yield from _plain(run, "batches", "batch_labels")


def _unalikeability(run: Run) -> Iterator[Block]:
    if len(items := table_of(run, "unalikeability")):
        shared = with_titles(items, run)[items["raters"] > 1]
        medians = shared.groupby("question")["unalikeability"].median().reset_index()
        caption = (
            "The chance that two ratings of a text differ: the median over texts with several."
        )
        columns = {"question": ("Question", ""), "unalikeability": ("Unalikeability", ".3f")}
        yield Table.picked("unalikeability", caption, medians, columns)


def _classifiers(run: Run) -> Iterator[Block]:
    if (cells := table_of(run, "classifiers")).empty:
        return
    cells = with_titles(cells, run)
    cells[["ci_low", "ci_high"]] = cells[["ci_low", "ci_high"]].clip(0, 1)
    grids = cells.dropna(subset="balanced_accuracy").groupby(["question", "algorithm", "attribute"])
    for number, ((question, algorithm, attribute), rows) in enumerate([*grids][:_MOST_PLOTS], 1):
        grid = rows.pivot(index="trained_on", columns="tested_on", values="balanced_accuracy")
        caption = (
            f"By {attribute}: {algorithm} trained on each row's ratings of “{question}”, and "
            "scored on each column's."
        )
        yield Plot(f"classifiers-{number}", caption, Heatmap(grid, "Balanced accuracy"))
    scores = {"balanced_accuracy": "Balanced accuracy", "ci_low": "From", "ci_high": "To"}
    scores |= {each: each.capitalize() for each in ("sensitivity", "specificity")}
    columns = {
        "attribute": ("Attribute", ""),
        "trained_on": ("Trained on", ""),
        "tested_on": ("Tested on", ""),
    }
    columns = _varying(cells) | columns | {name: (title, ".1%") for name, title in scores.items()}
    yield Table.picked(
        "classifiers", "Means over the seeds, with 95% intervals.", cells, columns, "The numbers"
    )


def _ensemble(run: Run) -> Iterator[Block]:
    if (rows := table_of(run, "ensemble")).empty:
        return
    telling = _telling_intersections(rows, manifest_of(run).config["min_group"])
    rows = rows.drop(index=telling)
    columns = _varying(rows) | _GROUP | {"size": ("Annotators", COUNT)}
    for name in ("ensemble", "control"):
        columns[name] = name.capitalize(), ".1%"
        for end, sign in (("from", -1), ("to", 1)):
            rows[f"{name} {end}"] = (rows[name] + sign * rows[f"{name}_ci"]).clip(0, 1)
            columns[f"{name} {end}"] = f"{name.capitalize()} {end}", ".1%"
    caption = (
        "Balanced accuracy against each group's majority, with 95% intervals over the seeds. "
        "Seeds reuse the data: p allows for that, and the intervals do not."
    )
    if telling:
        caption += " Intersections are left out where they would single out the rest of a group."
    columns |= {"p_corrected": ("p", P_VALUE)}
    yield Table.picked("ensemble", caption, rows, columns, "The vote against the control")


def _telling_intersections(rows: pd.DataFrame, smallest: int) -> list[Hashable]:
    """The rows of the intersections whose sizes tell one attribute of people from another.

    That is so if one intersection is a whole group, or if subtracting the intersections from a
    group leaves fewer than `smallest`. Leaving one out may then expose another group.
    """
    telling = []
    for _, own in rows.groupby(["question", "algorithm"]):
        cells = own[own["attribute"] == INTERSECTION]
        groups = own[~own["attribute"].isin([INTERSECTION, EVERYONE])]
        while (row := _first_telling(cells, groups, smallest)) is not None:
            telling.append(row)
            cells = cells.drop(index=[row])
    return telling


def _first_telling(cells: pd.DataFrame, groups: pd.DataFrame, smallest: int) -> Hashable | None:
    levels = [name.split(" × ") for name in cells["level"]]
    for level, size in zip(groups["level"], groups["size"], strict=True):
        sizes = cells["size"][[level in each for each in levels]]
        rest = size - sizes.sum()
        if len(sizes) and (0 < rest < smallest or (rest == 0 and len(sizes) == 1)):
            return sizes.idxmin()
    return None


def _plain(run: Run, *names: str, folded: bool = False) -> Iterator[Block]:
    for name in names:
        (caption, columns), table = _PLAIN[name], table_of(run, name).dropna(axis=1, how="all")
        title = caption if folded else ""
        if name in _OVER_MEMBERS and len(table):
            sizes = table_of(run, "groups").groupby([*_GROUP])["annotators"].min().reset_index()
            if "annotators" not in table:
                table = table.merge(sizes, "left", [*_GROUP])
            table = Disclosure.of(run).groups(table, _OVER_MEMBERS[name])
            caption += Disclosure.of(run).caption()
        yield Table.picked(name.replace("_", "-"), caption, table, _varying(table) | columns, title)


def _varying(table: pd.DataFrame) -> dict[str, tuple[str, str]]:
    labels = [
        each for each in ("question", "algorithm") if each in table and table[each].nunique() > 1
    ]
    return {each: (each.capitalize(), "") for each in labels}
