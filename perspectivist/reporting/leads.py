"""How well a report's subject predicts, and its lead over the others, in plain words."""

from perspectivist.inference.comparison import OVER_ANNOTATORS
from perspectivist.inference.summary import LEVEL, Comparison, Summary, label

_ONE_LABEL = "example-mean"


def on_model(summary: Summary, detail: str = "") -> dict[str, str]:
    """How well the subject predicts, by its question. `detail` is said before its lead."""
    if (name := summary.subject) is None or name not in summary.algorithms:
        return {}
    own, place = summary.algorithms[name], [*summary.algorithms].index(name) + 1
    who, count = called(summary, name), len(summary.algorithms)
    role = f"ranks {place} of {count} by" if place > 1 else "has the lowest"
    role = f"{role} test error" if count > 1 else "was the only algorithm"
    over = f" on average over {own.datasets} datasets" * (own.datasets > 1)
    said = f"{who} {role}, with an NMSE of {own.nmse.mean:.4f}{over}."
    question = f"How well does {who} predict?" if summary.focus else "Which model predicts best?"
    lead = _lead(summary) if summary.tells_anything else ""
    return {question: " ".join(filter(None, (said, detail, lead)))}


def called(summary: Summary, name: str) -> str:
    """An algorithm's name within a sentence."""
    return f"“{label(name, summary.algorithms[name].variant)}”"


def _lead(summary: Summary) -> str:
    best = next(iter(summary.algorithms))
    leads = [
        each
        for each in summary.comparisons
        if each.better == best and summary.subject in (best, each.worse)
    ]
    if not leads:
        return ""
    # It must beat every other at once, so these p-values need no adjustment.
    doubtful = [each for each in leads if _is_doubtful(each)]
    first = (doubtful or leads)[0]
    # Whether one label for each text will do is worth knowing, whatever comes second.
    plain = [each for each in leads if each.worse == _ONE_LABEL != first.worse]
    return " ".join(_on_lead(each, summary) for each in (first, *plain))


def _on_lead(lead: Comparison, summary: Summary) -> str:
    verdict = "is real"
    if _is_doubtful(lead):
        verdict = "could be chance"
    elif lead.over == OVER_ANNOTATORS:
        verdict = "holds on these test texts, and only the run's folder could say more"
    whose = f"The lead of {called(summary, lead.better)} over it"
    if summary.subject == lead.better:
        which = ", which gives everyone a text's average" * (lead.worse == _ONE_LABEL)
        whose = f"Its lead over {called(summary, lead.worse)}{which}{',' * bool(which)}"
    return (
        f"{whose} {verdict}: {lead.lead:z.1%} of the squared error (95% interval "
        f"{lead.ci[0]:z.1%} to {lead.ci[1]:z.1%})."
    )


def _is_doubtful(lead: Comparison) -> bool:
    return lead.p >= LEVEL or lead.lead <= 0
