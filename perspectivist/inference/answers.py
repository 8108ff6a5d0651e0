"""A study's findings as answers to a reader's questions."""

from perspectivist.errors import counted
from perspectivist.inference import personal
from perspectivist.inference.hypotheses import H2, LEVEL, Verdict, interval, verdicts
from perspectivist.inference.summary import Summary, label

_BRIEF = {
    personal.CONSENSUS: "with the consensus",
    personal.OWN_VIEW: "with a consistent view of their own",
    personal.UNPREDICTABLE: "not predictable from this data",
    personal.TOO_FEW: "with too few ratings to tell",
}


def answers(summary: Summary) -> dict[str, str]:
    """Each question that the study can answer, with its answer."""
    found = {
        "Which model predicts best?": _best(summary),
        "Who is served worst?": " ".join(filter(None, (_worst(summary), _kinds(summary)))),
        "Are some groups served worse?": _groups(summary),
        **{each.question: _with_certainty(each, summary) for each in verdicts(summary)},
    }
    return {question: answer for question, answer in found.items() if answer}


def _best(summary: Summary) -> str:
    if not summary.algorithms:
        return ""
    (name, best), *others = summary.algorithms.items()
    role = "has the lowest test error" if others else "was the only algorithm"
    said = (
        f"“{label(name, best.variant)}” {role}: it typically misses by {best.nrmse.mean:.0%} of "
        "the scale."
    )
    leads = [each for each in summary.comparisons if each.better == name]
    if not leads:
        return said
    # It must beat every other at once, so these p-values need no adjustment.
    doubtful = [each for each in leads if each.p >= LEVEL or each.lead <= 0]
    lead = (doubtful or leads)[0]
    rival = summary.algorithms[lead.worse]
    return (
        f"{said} Its lead over “{label(lead.worse, rival.variant)}”, {lead.lead:.0%} of the "
        f"squared error, {'could be chance' if doubtful else 'is real'} (p = {lead.p:.2g})."
    )


def _worst(summary: Summary) -> str:
    fifths = next((each.nmse_by_disagreement for each in summary.algorithms.values()), None)
    if not fifths or not fifths[0]:
        return ""
    return (
        f"For the fifth of annotators who disagree most, the best model's squared error is "
        f"{fifths[-1] / fifths[0]:.1f} times that for the fifth who disagree least."
    )


def _kinds(summary: Summary) -> str:
    if not summary.verdicts:
        return ""
    counts = ", ".join(f"{n:,} {_BRIEF[verdict]}" for verdict, n in summary.verdicts.items() if n)
    return f"Of {counted(sum(summary.verdicts.values()), 'annotator')}: {counts}."


def _groups(summary: Summary) -> str:
    if not (found := summary.groups):
        return ""
    if not found.worse:
        return f"There is no evidence of that, among {counted(found.compared, 'group')}."
    several = len({each.dataset for each in found.worse}) > 1
    gaps = [
        f"{f'On {each.dataset}, for' if several else 'For'} {each.attribute} = {each.level} "
        f"the NMSE is {each.gap:.2g} higher than for the others; with disagreement allowed for, "
        f"{'a gap remains' if each.remains else 'no clear gap remains'}."
        for each in found.worse[:3]
    ]
    return f"Yes, {len(found.worse)} of {counted(found.compared, 'group')}. {' '.join(gaps)}"


def _with_certainty(verdict: Verdict, summary: Summary) -> str:
    if not verdict.estimate:
        return verdict.answer
    said = f"{verdict.answer} The 95% interval is {interval(verdict.estimate.ci)}"
    if verdict.spread:
        said += f", and {verdict.spread.positive_rate:.1%} of bootstrap draws are positive"
    # On shuffled ratings, this test finds an effect of sparsity too often.
    if verdict.supported and verdict.hypothesis is H2 and summary.regression.method != "paper":
        return f"{said.replace('Yes.', 'Perhaps.', 1)}; but this test of sparsity is exploratory."
    return f"{said}."
