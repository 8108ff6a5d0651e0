"""The words of every verdict on models, hypotheses and withholding, from made-up statistics."""

import numpy as np
import pandas as pd
import pytest

from perspectivist.evaluation.withholding import ANONYMISED, DELETED
from perspectivist.measures.errors import fairness
from perspectivist.measures.hypotheses.summary import (
    AlgorithmErrors,
    Bootstrap,
    Coefficient,
    Comparison,
    Gap,
    GroupFindings,
    Histogram,
    Mean,
    Regression,
    Spread,
    Summary,
)
from perspectivist.measures.hypotheses.within_text import DOCUMENT, UNITS
from perspectivist.reporting import findings, numbers, silences
from perspectivist.reporting.findings import H1, H2, Verdict
from perspectivist.reporting.leads import on_model
from perspectivist.runs.manifest import Manifest
from perspectivist.stats.estimate import Estimate
from perspectivist.topics import hypotheses as report_hypotheses
from perspectivist.topics.models.ranking import ranking_table
from perspectivist.topics.summary import brief_of_summary
from perspectivist.topics.withholding import advice


def estimate(coef=0.02, p=0.01, margin=0.01, **more):
    one_sided = p if coef > 0 else 1 - p
    tests = {"p_one_sided": one_sided, "p_holm": one_sided, "p_two_sided": p, "p_two_sided_holm": p}
    return Coefficient(coef=coef, se=0.005, ci=(coef - margin, coef + margin), **tests, **more)


def fit(disagreement=None, sparsity=None, **more):
    terms = {"disagreement": disagreement, "sparsity": sparsity}
    withheld = {term: "Too few." for term, found in terms.items() if found is None}
    rest = {"clustered_by": ("text",), "rows": 9, "clusters": {}, "withheld": withheld} | more
    return Regression(**terms, log_test_count=None, **rest)


def errors(nmse, datasets=1, fifths=None):
    mean = Mean(mean=nmse, ci=None)
    means = {"nmse": mean, "nrmse": mean, "annotator_nmse": mean}
    return AlgorithmErrors(family="f", datasets=datasets, nmse_by_disagreement=fifths, **means)


def lead(worse="example-mean", p=0.01, **more):
    rest = {
        "better": "best",
        "lead": 0.1,
        "ci": (0.05, 0.15),
        "over": "annotators and texts",
    } | more
    return Comparison(worse=worse, p=p, p_holm=p, wins=1, trials=1, **rest)


def summary(*comparisons, **more):
    defaults = {
        "regression": fit(estimate()),
        "bootstrap": Bootstrap(draws=1000, resampled=UNITS, disagreement=None, sparsity=None),
        "leave_one_out": {},
        "warnings": (),
        "algorithms": {"best": errors(0.1), "other": errors(0.2), "example-mean": errors(0.3)},
    }
    return Summary(**defaults | more, comparisons=comparisons)


SIZE = ": 10.0% of the squared error (95% interval 5.0% to 15.0%)."
NOBODY = pd.DataFrame({"disagreement": []})
NOTHING = {"nothing_to_tell": "Too few.", "tells_anything": False, "regression": fit()}


@pytest.mark.parametrize(
    ("found", "words"),
    [
        (summary(), ""),
        (summary(lead("other")), f" Its lead over “other” is real{SIZE}"),
        (summary(lead("other", 0.2)), f" Its lead over “other” could be chance{SIZE}"),
        (
            summary(lead("other", over="annotators")),
            f" Its lead over “other” holds on these test texts, and only the run's folder could say more{SIZE}",
        ),
        (
            summary(lead("other"), lead(), unseen_texts=0.1),
            f" Its lead over “other” is real{SIZE} Its lead over “example-mean”, which gives everyone a text's average, is real{SIZE}",
        ),
        (
            summary(lead(), unseen_texts=1),
            f" Its lead over “example-mean”, which has only the average of all ratings for a text that is new, is real{SIZE}",
        ),
        (
            summary(lead("other"), lead(p=0.3)),
            f" Its lead over “example-mean” could be chance{SIZE}",
        ),
        (
            summary(lead("other", head_start=fairness.PERHAPS_TEST)),
            f" Its lead over “other” is no fair test{SIZE} “best” repeats every test rating, as if it had seen them.",
        ),
        (summary(lead("other"), **NOTHING), ""),
        (summary(lead("other", 0.2), **NOTHING), f" Its lead over “other” could be chance{SIZE}"),
    ],
)
def test_the_lead_of_the_best(found, words):
    assert on_model(found) == {
        "Which model predicts best?": f"“best” has the lowest test error, with an NMSE of 0.1000.{words}"
    }


def test_a_focus_a_lone_algorithm_and_none():
    assert on_model(summary(lead("other"), lead(), focus="other"), "A detail.") == {
        "How well does “other” predict?": "“other” ranks 2 of 3 by test error, with an NMSE of "
        f"0.2000. A detail. The lead of “best” over it is real{SIZE}"
    }
    assert [*on_model(summary(algorithms={"best": errors(0.1, datasets=3)})).values()] == [
        "“best” was the only algorithm, with an NMSE of 0.1000 on average over 3 datasets."
    ]
    assert on_model(summary(algorithms={})) == {}


def test_the_ranking_marks_leads_that_are_no_fair_test():
    table = ranking_table(summary(lead("other"), lead(head_start=fairness.TRAIN_AND_DEV)))
    assert table.caption == (
        "Test error, and the best one's lead with its paired 95% interval. No fair test, as the "
        "first may have learnt from more ratings: “best” over “example-mean”."
    )
    assert table.frame["Lead of the best"].fillna(0).tolist() == [0, 0.1, 0.1]


@pytest.mark.parametrize(
    ("hypothesis", "found", "start", "end"),
    [
        (H1, fit(), "This data cannot tell.", " Too few."),
        (H1, fit(estimate()), "Yes. With one", "+0.0200 (95% interval +0.0100 to +0.0300)."),
        (H1, fit(estimate(margin=0.03)), "Yes.", "although that interval reaches zero."),
        (H1, fit(estimate(p=0.2)), "No evidence.", "0.0300)."),
        (H1, fit(estimate(-0.02)), "No.", "They are predicted better."),
        (H2, fit(sparsity=estimate()), "Yes.", "0.0300)."),
        (H2, fit(None, estimate(), method="within-text"), "Perhaps.", "may differ in other ways."),
    ],
)
def test_the_verdict_on_a_hypothesis(hypothesis, found, start, end):
    answer = Verdict(hypothesis, found).answer
    assert answer.startswith(start)
    assert answer.endswith(end)


def test_a_subject_that_is_unlike_the_rest_is_told_apart():
    def answer(own):
        return next(
            iter(
                findings.on_hypotheses(summary(by_algorithm={"best": own, "other": fit()})).values()
            )
        )

    assert answer(fit(estimate(0.001, p=0.4))).endswith(
        "That is over all 2 algorithms; for “best” alone, the change is +0.0010 (95% interval -0.0090 to +0.0110)."
    )
    assert "alone" not in answer(fit(estimate()))


def test_the_fifths_are_compared_only_where_h1_holds():
    algorithms = {"best": errors(0.1, fifths=(0.1, 0.1, 0.1, 0.2, 0.25))}
    assert findings.answers(summary(algorithms=algorithms))[
        "How much worse are dissenters served?"
    ] == (
        "For the fifth of annotators who disagree most, the error of “best” is 2.5 times that for "
        "the fifth who disagree least."
    )
    assert not findings.on_fifths(summary(algorithms=algorithms, regression=fit(estimate(p=0.3))))
    assert [*findings.answers(summary(algorithms=algorithms, **NOTHING))] == [
        silences.QUESTION,
        "Which model predicts best?",
    ]


def test_groups_that_are_served_worse():
    def answer(*worse):
        groups = GroupFindings(algorithm="best", compared=4, worse=worse)
        return findings.on_groups(summary(groups=groups), {"d": "rudeness"})[
            "Are some groups served worse?"
        ]

    gap = {"dataset": "d", "attribute": "age", "gap": 0.02}
    assert answer().startswith("There is no evidence of that, among 4 groups.")
    assert answer(
        Gap(**gap, level="old", gap_low=0.01, gap_high=0.03, remains=True),
        Gap(**gap, level="young", remains=False),
    ) == (
        "Yes, 2 of 4 groups. On “rudeness”, the NMSE for age = old is 0.0200 higher than for the "
        "others (95% interval 0.0100 to 0.0300); at equal disagreement, a gap remains. On "
        "“rudeness”, the NMSE for age = young is 0.0200 higher than for the others; at equal "
        "disagreement, no clear gap remains."
    )


def test_an_interval_in_a_table():
    assert numbers.in_cell(Estimate(0.25, -1e-9, 0.5)) == "0.25 (0.00 to 0.50)"
    assert numbers.in_cell(Estimate(0.25)) == numbers.with_interval(Estimate(0.25)) == "0.25"
    assert numbers.in_cell(Estimate()) == "–"


def test_the_table_of_coefficients_has_checks_that_differ_and_the_papers_verdicts():
    found = summary(
        by_distance=fit(estimate(0.03)), by_algorithm={"best": fit(estimate()), "other": fit()}
    )
    rows = report_hypotheses.coefficients(found, beside_paper=True).frame
    assert rows[["Source", "Verdict"]].fillna("").to_numpy().tolist() == [
        ["this study", "Yes"],
        ["by distance", ""],
        ["best alone", ""],
        ["the paper", "Yes"],
        ["this study", "This data cannot tell"],
        ["the paper", "No evidence"],
    ]
    _, *said, _, table = brief_of_summary(summary(by_distance=fit(estimate())))
    assert said[0].words.startswith("“best” has the lowest test error")
    assert table.frame["Source"].tolist() == ["this study"] * 2


@pytest.mark.parametrize(
    ("found", "words"),
    [
        (fit(estimate()), "Standard errors were clustered by text, and"),
        (fit(estimate(freedom=9)), "jackknife standard errors over annotators, and"),
        (fit(estimate(freedom=9), method="within-text"), "errors over dataset families, and"),
        (fit(estimate(freedom=4), clustered_by=(DOCUMENT,)), "one cluster of a t-test, and"),
        (fit(estimate()), "1,000 bootstrap samples of texts."),
        (fit(estimate(), estimate()), "of texts for disagreement, and annotators for sparsity."),
    ],
)
def test_the_methods_name_the_test_that_was_made(found, words):
    assert words in report_hypotheses.on_tests(summary(regression=found))


@pytest.mark.parametrize(("p", "is_bolder"), [(0.3, True), (0.01, False)])
def test_a_bootstrap_that_looks_surer_than_the_test_says_so(p, is_bolder):
    histogram = Histogram(span=(0, 1), counts=(1, 2))
    spread = Spread(median=0.02, ci=(0.01, 0.03), positive_rate=0.99, histogram=histogram)
    bootstrap = Bootstrap(draws=1000, resampled="annotators", disagreement=spread, sparsity=None)
    found = summary(regression=fit(estimate(p=p)), bootstrap=bootstrap)
    _, heading, plot = hypotheses(found)
    assert heading.words == "Does the result hold up?"
    assert ("For β_D the draws look surer than the test" in plot.caption) == is_bolder


def hypotheses(found, people=NOBODY):
    """The section's blocks for a study without trials."""
    manifest = Manifest(
        run_id="", complete=True, config={"split": "crossfit"}, versions={}, datasets=(), trials=()
    )
    return [*report_hypotheses.hypotheses(found, manifest, people)]


@pytest.mark.parametrize(("p", "doubt"), [(0.3, " The differences could be chance."), (0.01, "")])
def test_the_figure_of_the_fifths_is_doubted_unless_h1_holds(p, doubt):
    algorithms = {"best": errors(0.1, fifths=(0.1, 0.1, 0.1, 0.2, 0.25))}
    _, plot = hypotheses(summary(regression=fit(estimate(p=p)), algorithms=algorithms))
    assert plot.caption.endswith(f"those who disagree most.{doubt}")


@pytest.mark.parametrize(("more", "figures"), [({}, ["annotators"]), (NOTHING, [])])
def test_people_are_plotted_only_where_there_is_something_to_tell(more, figures):
    people = pd.DataFrame({"disagreement": [0.2], "nmse": 0.1, "algorithm": "best"})
    assert [each.name for each in hypotheses(summary(**more), people)[1:]] == figures


def test_without_checks_there_is_only_the_table():
    assert [each.name for each in hypotheses(summary())] == ["hypotheses"]


@pytest.mark.parametrize(
    ("arm", "claimed", "words"),
    [
        (ANONYMISED, [], "No cost was found (it could be up to 30%)."),
        (ANONYMISED, [0], "With 0 ratings under their own id, {} Buy at least 5 per annotator: from there on no cost is found (it could be up to 30%)."),
        (DELETED, [0], "With 0 ratings left, {} From 5 on no cost is found (it could be up to 30%)."),
        (ANONYMISED, [0, 5], "With 0 ratings under their own id, {} At 5 it is still 20% higher. More than 5 per annotator are worth buying."),
        (DELETED, [5], "With 5 ratings left, {}"),
    ],
)  # fmt: skip
def test_the_advice_on_withholding(arm, claimed, words):
    curves = pd.DataFrame({"kept": [0, 5], "cost": 0.2, "ci_low": 0.1, "ci_high": 0.3})
    curves = curves.assign(dataset="d", algorithm="a", arm=arm, nothing_to_tell="")
    found = advice(curves.assign(claimed=curves["kept"].isin(claimed)), arm)
    assert [*found] == [
        ("d", "a", words.format("a person's error is up 20% (95% interval 10% to 30%)."))
    ]
    assert (
        next(advice(curves.assign(claimed=False, ci_high=np.nan), arm))[2] == "No cost was found."
    )
