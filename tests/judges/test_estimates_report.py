"""The corrected rate, from a sheet to its table and its words."""

import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import perspectivist
from benchmarks.estimates import simulated
from perspectivist.analyses.judge import Judge
from perspectivist.data.categories import Categories
from perspectivist.data.origin import Origin
from perspectivist.data.ratings import from_columns
from perspectivist.readers.judges.texts import Clusters, Texts
from perspectivist.reporting.blocks import Plot, Points, Table, Text
from perspectivist.study.disclosure import as_shown
from perspectivist.study.outputs import about
from perspectivist.study.subject import Subject
from perspectivist.topics.estimates import Estimates
from perspectivist.topics.estimates.results import Results
from tests.judges.planted import planted

SPECIFIED = [
    "question",
    "judge",
    "slice",
    "quantity",
    "judge_only",
    "humans_only",
    "estimate",
    "low",
    "high",
    "worth",
]


@dataclass
class Found:
    run: perspectivist.Run | None
    rows: pd.DataFrame | None = None

    def row(self, quantity="yes", judge="all", piece=None):
        rows = self.rows.query("quantity == @quantity and judge == @judge")
        (row,) = rows[rows["slice"].fillna("") == (piece or "")].to_dict("records")
        return row

    @property
    def answer(self):
        return words_of(Estimates().answer(self.run))

    @property
    def actions(self):
        return {action.title: action.words for action in Estimates().actions(self.run)}

    @property
    def headlines(self):
        return [*Estimates().headlines(self.run)]

    @property
    def notes(self):
        return " ".join(Estimates().notes(self.run))

    @property
    def blocks(self):
        return [block for part in Estimates().sections(self.run) for block in part.blocks]

    def table(self, name):
        return next(b for b in self.blocks if isinstance(b, Table) and b.name == name)


def words_of(blocks):
    said = (
        b.points if isinstance(b, Points) else [b.words]
        for b in blocks
        if isinstance(b, Text | Points)
    )
    return " ".join(words for each in said for words in each)


@pytest.fixture
def judge(tmp_path, monkeypatch, _no_page):
    """Run `judge` with only the topics that the estimates need, which is quicker."""
    whole = Judge.__init__

    def narrowed(self, *arguments):
        whole(self, *arguments)
        self.topics = tuple(
            t
            for t in self.topics
            if isinstance(t, Estimates) or t in self.background or t.name == "attributes"
        )

    def run(*sources, **options):
        monkeypatch.setattr(Judge, "__init__", narrowed)
        monkeypatch.setattr("perspectivist.api.judging.table_of", lambda *_: None)
        perspectivist.judge(*sources, out=tmp_path / "out", **options)
        rows = pd.read_parquet(tmp_path / "out" / "estimates.parquet")
        return Found(perspectivist.open_run(tmp_path / "out"), rows)

    return run


@pytest.fixture
def measure(monkeypatch):
    """Measure a `sheet` without reading or storing it, which takes most of a command's time."""

    def run(table, by=None, cluster="query"):
        table = table.set_index("item")
        rated, scale = table.dropna(subset="human"), Categories.of(["no", "yes"])
        people = rated.get("annotator", ["p"] * len(rated))
        origin = Origin(name="q", family="q")
        ratings = from_columns([*rated.index], [*people], rated["human"] == "yes", scale, origin)
        keys = ratings.texts.names.append(table.index.difference(rated.index))
        columns = table.loc[keys].astype("str")
        texts = Texts(keys, len(rated), columns, Clusters(cluster, columns[cluster]))
        answers = pd.DataFrame({"judge": "gpt-a", "key": table.index, "status": "answered"})
        answers["value"] = (table["gpt-a"] == "yes").to_numpy(float)
        answers = answers.assign(text=answers["key"].where(table["human"].notna().array, ""), swapped=False)  # fmt: skip
        outputs = about(
            origin, Estimates({"q": answers}, {"q": texts}, by).measure(Subject(ratings))
        )
        rows, samples, checks = (each.schema.checked(each.rows) for each in outputs)
        results = [Results("q", samples.to_dict("records")[0], rows, checks)]
        monkeypatch.setattr("perspectivist.topics.estimates.results_of", lambda _: results)
        return Found(None, rows)

    return run


def sheet(rated=slice(100), texts=600):
    """One human's yes or no for some texts, beside two lenient judges'. Also the true rate."""
    population, words = simulated(3, texts=texts), np.array(["no", "yes"])
    table = pd.DataFrame(words[population.judges[:, :2].astype(int)], columns=["gpt-a", "gpt-b"])
    table = table.assign(item=[f"t{n}" for n in range(texts)], query=population.clusters)
    table["human"] = pd.Series(words[population.humans.astype(int)]).iloc[rated]
    return table


def test_a_sheet_gives_a_rate_to_publish(judge):
    table = sheet().assign(topic=np.resize(["law", "art", ""], 600))
    table.loc[590:, "topic"] = "new"
    found = judge(table, names="gpt*", by="topic")
    row, rows = found.row(), found.rows
    assert [name for name in rows if name in SPECIFIED] == SPECIFIED
    assert len(rows) == 3 * 5 * 3  # Judges and `all`; slices and none; the mean and two shares.
    assert row["humans_only"] == pytest.approx((table["human"][:100] == "yes").mean())
    assert found.row(judge="gpt-a")["judge_only"] == pytest.approx((table["gpt-a"] == "yes").mean())
    assert row["low"] < 0.3 < row["high"] < row["judge_only"]
    assert row["estimate"] + found.row("no")["estimate"] == pytest.approx(1)
    assert found.row(piece="(blank)")["rated"] == 33
    assert np.isnan(found.row(piece="new")["estimate"])
    assert found.row(piece="new")["judge_only"] >= 0
    words = found.actions[
        f"Publish {row['estimate']:.1%} as the share of “yes”, but only if the rows were shuffled"
    ]
    assert "Rating 167 more texts at random would halve the interval." in words
    assert [each.figure for each in found.headlines] == [f"{row['estimate']:.1%}"]
    assert f"they are worth {row['worth']:.0f}." in found.answer
    assert (
        "Too few texts or clusters are rated for 1 of the 4 values of topic: 'new'." in found.answer
    )
    assert "The panel is one person" in found.answer
    assert [len(b.chart.labels) for b in found.blocks if isinstance(b, Plot)] == [3]
    assert "prediction-powered" in Estimates().method(found.run).words


def test_when_all_texts_are_rated_there_is_nothing_to_estimate(measure):
    found = measure(sheet(texts=100))
    row = found.row()
    assert row["low"] == row["estimate"] == row["high"] == pytest.approx(0.3)
    assert row["worth"] == 100
    assert "Humans rated all 100 texts, so there is nothing to estimate" in found.answer
    assert not found.actions
    assert not found.headlines
    assert found.table("estimates-1").frame["Corrected"].iloc[-1] == "30.0%"


def unsound_sheets():
    every = sheet(slice(None))
    first = ~every["query"].duplicated()
    return {
        "the share of “yes” by gpt-a is 100.0% on them": (every["gpt-a"] == "yes", {}),
        "makes up 100% of them and 25% of all": (every.index < 150, {"by": "part"}),
        "their clusters have 5.0 texts on average": (first, {}),
        "Humans rated only 8 of the 600 texts": (every.index < 8, {}),
        "come from only 2 clusters": (every.index < 100, {"cluster": "book"}),
    }


@pytest.mark.parametrize("reason", unsound_sheets())
def test_a_sample_that_cannot_tell_is_not_published(reason, measure):
    is_rated, options = unsound_sheets()[reason]
    table = sheet(np.flatnonzero(is_rated))
    table = table.assign(part=table.index // 150, book=table.index // 50)
    found = measure(table, **options)
    assert [*found.actions] == ["Rate a random sample before you publish a rate"]
    assert reason in found.answer
    assert "Do not publish these figures." in words_of(found.blocks)
    assert not found.headlines


def test_whole_clusters_are_a_sound_sample(measure):
    table = sheet(np.flatnonzero(sheet()["query"] % 5 == 0))
    found = measure(table)
    assert found.row()["status"] == "sound"
    assert "They bunch in 24 clusters" in found.answer


def test_the_rated_texts_are_not_said_to_be_worth_more_than_all(measure):
    found = measure(sheet(texts=130))
    assert found.row()["worth"] > 130
    assert "The judges' answers remove" in found.answer


def test_judges_with_gaps_or_called_all_are_noted(judge):
    table = sheet().rename(columns={"gpt-a": "all"})
    table.loc[100:, "gpt-b"] = ""
    table.loc[::20, "all"] = "I would rather not say anything"
    found = judge(table, names=["all", "gpt-b"])
    assert {*found.rows["judge"]} == {"all", "all (judge)", "gpt-b"}
    assert found.row(judge="gpt-b")["worth"] == pytest.approx(100)
    assert found.row(judge="all (judge)")["worth"] > 130
    assert found.row(judge="all (judge)")["texts"] == 600
    assert "Yours is 'all (judge)'" in found.notes
    assert "than of the others have an answer from 'gpt-b'." in found.notes
    assert "Some texts lack an answer on the scale from 'all', 'gpt-b'" in found.notes


def test_an_unreadable_judge_leaves_the_humans_figure(judge):
    table = sheet()[["item", "human"]].assign(gpt="I would rather not say anything")
    found = judge(table, names="gpt")
    assert found.row()["estimate"] == pytest.approx(found.row()["humans_only"])
    assert found.row()["status"] == "unchecked"
    assert "nothing shows whether the rated texts are like the others" in found.answer
    assert [*found.actions] == ["Mend the judges' file before you publish a rate"]
    found = judge(table[:100], names="gpt")
    assert "No judge has an answer on the scale." in found.answer


def test_a_random_sample_is_published_without_a_condition_though_the_judge_is_useless(measure):
    rng = np.random.default_rng(0)
    table = sheet(rng.choice(600, 100, replace=False))
    found = measure(table.assign(**{"gpt-a": rng.permutation(table["gpt-a"].to_numpy())}))
    assert [*found.actions] == [f"Publish {found.row()['estimate']:.1%} as the share of “yes”"]
    assert "No judge adds much" in found.answer


def hard_samples():
    rng = np.random.default_rng(0)
    latent = rng.normal(size=1000)
    sure = expit(3 * latent).round(3)
    first, second = ((latent + rng.normal(0, 0.6, 1000) > 0).astype(int) for _ in range(2))
    failed = np.where((latent > 0) & (rng.random(1000) < 0.7), "It did not work out", first)
    return latent, {
        "doubt, from 0 at an end": (np.abs(sure - 0.5) < 0.12, {"gpt": sure}),
        "of the scale apart on them": (first != second, {"gpt1": first, "gpt2": second}),
        "no judge has a usable answer for 0%": ((np.char.str_len(failed) == 1) & (rng.random(1000) < 0.2), {"gpt": failed}),
    }  # fmt: skip


@pytest.mark.parametrize("reason", hard_samples()[1])
def test_a_sample_of_hard_or_easy_texts_is_not_random(reason, judge):
    latent, samples = hard_samples()
    is_rated, judges = samples[reason]
    human = pd.Series((latent > 0.1).astype(int)).where(is_rated)
    found = judge(pd.DataFrame({"item": range(1000), "human": human, **judges}), names="gpt*")
    assert found.row("1")["status"] == "not random"
    assert reason in found.answer


def test_among_categories_each_label_gets_its_rate(judge):
    labels = np.random.default_rng(0).choice(["fine", "spam", "abuse"], 400, p=[0.7, 0.2, 0.1])
    table = pd.DataFrame({"item": range(400), "human": labels, "gpt": labels})
    table.loc[table.index % 4 > 0, "human"] = ""
    found = judge(table, names="gpt")
    assert "the panel's share of “fine”" in found.answer
    assert f"The next largest shares are {found.row('spam')['estimate']:.1%} (95%" in found.answer


def test_a_stock_reply_in_many_rows_needs_ids(judge):
    table = sheet().drop(columns="query").rename(columns={"item": "text"})
    table.loc[400:, "text"] = "I cannot help with that."
    assert judge(table, names="gpt*").row()["status"] == "repeated texts"


def test_pairs_that_the_judge_saw_in_any_order_have_no_first_side(judge):
    sides = {
        name: [f"{name} says {n}" for n in range(300)] for name in ("response_a", "response_b")
    }
    pairs = pd.DataFrame(sides).assign(winner=np.resize(["A", "A", "B"], 300))
    turned = pairs.set_axis(["response_b", "response_a", "winner"], axis=1)
    turned["winner"] = turned["winner"].map({"A": "B", "B": "A"})
    answers = pd.concat([pairs[::2], turned[1::2]]).assign(judge="gpt")
    found = judge(pairs[::5].assign(annotator="p"), answers)
    assert found.row("A")["status"] == "sides unknown"
    assert not found.headlines


@pytest.mark.parametrize("is_confounded", [True, False])
def test_a_lenient_rater_who_had_one_slice_is_pointed_out(is_confounded, measure):
    table = sheet(slice(200)).assign(topic=np.resize(["law", "art"], 600))
    is_lenient = table.index % 2 == 0 if is_confounded else table.index % 4 < 2
    table["human"] = table["human"].mask(is_lenient & (table.index < 200), "yes")
    found = measure(table.assign(annotator=np.where(is_lenient, "p", "q")), by="topic")
    assert "The panel is these 2 annotators" in found.answer
    assert ("Who rated matters" in found.answer) == is_confounded
    # Half of the 70% that only the lenient rater calls yes.
    effect = found.row(piece="law")["raters_effect"]
    assert effect == pytest.approx(0.35 if is_confounded else 0, abs=0.07)


def test_two_raters_of_all_texts_get_no_word_on_an_interval(measure):
    table = sheet(texts=100).assign(annotator=np.resize(["p", "q"], 100))
    found = measure(table.assign(half=table.index // 50), by="half")
    assert "By half, it runs from" in found.answer
    assert "interval" not in found.answer


def test_factions_and_groups_have_their_own_view_of_all_texts(judge, tmp_path):
    panel = planted(0, (7, 5), texts=300)
    ratings = panel.ratings.to_pandas()
    people, texts = panel.ratings.annotators.names, panel.ratings.texts.names
    attributes = pd.DataFrame({"annotator": people, "shift": ["day", "night"] * 5 + ["day", "odd"]})
    attributes.to_csv(tmp_path / "people.csv", index=False)
    answers = pd.DataFrame({"text": texts, "gpt": panel.judges["last"]})
    found = judge(
        ratings[ratings["text"].isin(texts[:150])],
        answers,
        names="gpt",
        attributes=tmp_path / "people.csv",
    )
    assert {*found.rows["slice"].dropna()} == {
        "faction 1",
        "faction 2",
        "shift = day",
        "shift = night",
    }
    second = found.row("mean", piece="faction 2")
    own = ratings[ratings["annotator"].isin(people[7:])].groupby("text")["rating"].mean()
    assert second["low"] < own.mean() < second["high"]
    assert second["worth"] > 1.5 * found.row("mean", piece="faction 1")["worth"]
    assert "By faction, it is" in found.answer
    exact = f"{found.row('mean', piece='shift = day')['estimate']:.2f}"
    shown = found.table("estimates-by-group-1")
    private = Found(as_shown(found.run, real_names=True)).table("estimates-by-group-1")
    assert private.frame["Corrected"][0].startswith(exact)
    assert shown.frame["Corrected"][0] != private.frame["Corrected"][0]
    assert "rounded" in shown.caption


def test_each_question_has_its_answer(judge):
    table = pd.concat([sheet().assign(question="clear"), sheet(slice(8)).assign(question="kind")])
    humans = table.dropna().rename(columns={"human": "rating"}).assign(annotator="p")
    columns = ["item", "question"]
    answers = table[columns].assign(judge="gpt", rating=table["gpt-a"])
    found = judge(humans[[*columns, "annotator", "rating"]], answers, question="question")
    assert "clear: Over all 600 texts" in found.answer
    assert "kind: This data cannot tell." in found.answer
    assert [words.count("1 of the 2 questions") for words in found.actions.values()] == [1, 1]
    assert [each.name for each in found.headlines] == ["Corrected share of “yes”, clear"]
    assert "would halve the interval" in words_of(found.blocks)


def test_a_folder_without_estimates_says_nothing(judge, tmp_path):
    judge(sheet(slice(20), texts=40), names="gpt*")
    path = tmp_path / "out" / "manifest.json"
    manifest = json.loads(path.read_text())
    manifest["outputs"] = [name for name in manifest["outputs"] if "estimate" not in name]
    path.write_text(json.dumps(manifest))
    found = Found(perspectivist.open_run(tmp_path / "out"))
    assert not any([found.answer, found.actions, found.headlines, found.blocks])
    assert Estimates().method(found.run) is None
