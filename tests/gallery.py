"""A page with every kind of block, each as awkward as users' files make it."""

import numpy as np
import pandas as pd

from perspectivist.reporting import charts
from perspectivist.reporting.blocks import Answers, Quote, Quotes, Roster, Section, Table, Text

LONG = "How offensive would you find this comment, were it said to you at work?"
ESSAY = "word " * 200 + "and its end."
RNG = np.random.default_rng(0)


def estimates(rows):
    return RNG.normal(size=(rows, 1)) / 300 + [0, -0.004, 0.004]


def curves(panels):
    rows = pd.MultiIndex.from_product(
        [panels, ["the plain mean of the ratings", "modelled"], [1, 2, 5, 10]],
        names=["panel", "series", "x"],
    ).to_frame(index=False)
    y = RNG.uniform(0.5, 1, len(rows)) / rows["x"]
    return charts.Curves(rows.assign(y=y, low=y - 0.1, high=y + 0.1), (LONG, "Error"), True)


def counts(labels):
    return pd.DataFrame(RNG.integers(1, 99, (len(labels), 2)), labels, ["train", "test"])


NAMES = ["age: 18 to 24", LONG, "W" * 60, "education: High school diploma or equivalent"]
CHARTS = {
    "forest": charts.Forest(
        NAMES,
        {"NMSE above the other groups": estimates(4), "At equal disagreement": estimates(4)},
        clear={"At equal disagreement": [True, False, True, False]},
        focus=LONG,
    ),
    "odds": charts.Forest(NAMES, {"Odds ratio": np.exp(400 * estimates(4))}, 1.0, True),
    "bars": charts.Bars(pd.Series([0.21, 0.234, 1234.5, 0], NAMES), "Mean NRMSE"),
    "heatmap": charts.Heatmap(
        pd.DataFrame(RNG.random((4, 9)), NAMES, [f"multitask-distilbert-{n}" for n in range(9)]),
        "NRMSE",
    ),
    "signed": charts.Heatmap(pd.DataFrame([[1, -1e-6], [np.nan, -0.5]]), "r", signed=True),
    "lines": charts.Lines({each: RNG.random(5) for each in NAMES}, [*"12345"], (LONG, LONG)),
    "steps": charts.Shares({each: counts([*range(-5, 6)]) for each in NAMES[:3]}),
    "words": charts.Shares({LONG: counts(NAMES), "short": counts(["no", "yes"])}),
    "densities": charts.Densities({n: {"all": charts.binned(RNG.random(99))} for n in NAMES}),
    "curves": curves(NAMES),
}


def people(count=60):
    frame = pd.DataFrame(RNG.random((count, 9)) - 0.5, columns=[f"Column {n}" for n in range(9)])
    frame = frame.sort_values("Column 1", ascending=False, ignore_index=True)
    frame.insert(0, "Annotator", [f"A{n:06d}" for n in range(count)])
    frame["Column 0"], frame["Column 2"], frame["Verdict"] = -1e-9, 1.234e-5, "too few ratings"
    formats = dict.fromkeys(frame.columns[1:-1], ".4f") | {"Column 2": ".3g", "Column 3": "+.0%"}
    return Table("people", "The worst served first.", frame, formats)


PEOPLE = people()


def sections():
    columns = dict.fromkeys(["Annotator", "Part", "Text", "Answer", "Gold", "The others"], "")
    rows = [("A000001", "One.", ESSAY, "hate", None, "Faction 1: none ×4\nFaction 2: hate ×1")]
    findings = Table.of("", "", {"Annotator": "", "Finding": ""}, [("A000001", "<i>Odd.")])
    votes = {
        f"Faction {n}": {"not at all": n, "somewhat offensive": 0, "very": 3} for n in (1, 2, 3)
    }
    quotes = [Quote(ESSAY, votes, "Divided"), Quote("x" * 200, {"Everyone": {"no": 2, "yes": 9}})]
    few = Table("few", "Two rows.", PEOPLE.frame[:2], PEOPLE.formats, "Folded")
    blocks = [
        Text(f"{'y' * 200} <b>`x`</b> `perspectivist ui` --seed"),
        Roster(PEOPLE),
        Answers(Table.of("answers", "", columns, rows), findings),
        few,
        Table.of("scores", "", {"Model": "", "NMSE": ""}, [("<i>", "0.06 (0.05–0.07)")]),
        Quotes("texts", "Texts.", quotes),
    ]
    return [Section("tables", "", blocks)]
