"""How well a report's subject predicts, and its lead over the others, in plain words."""

from perspectivist.measures.errors import fairness
from perspectivist.measures.errors.comparison import OVER_ANNOTATORS
from perspectivist.measures.hypotheses.summary import Comparison, Summary, label
from perspectivist.reporting.blocks import Action, Urgency
from perspectivist.reporting.numbers import interval
from perspectivist.stats.significance import LEVEL

_TEXT_AVERAGE = "example-mean"
# Why a lead is no fair test, and the remedy, by what the leader learnt from.
_HEAD_STARTS = {
    fairness.TRAIN_AND_DEV: "{better} learnt from the dev ratings, so a fair test needs {worse} to "
    "learn from them too. --refit-on-dev gives them to every algorithm, and a scored model that "
    "had them says yes in a column refit_on_dev.",
    fairness.PERHAPS_DEV: "{better} may have learnt from the dev ratings: it was scored without "
    "saying. Score {better} again, with yes or no in a column refit_on_dev.",
    fairness.PERHAPS_TEST: "{better} repeats every test rating, as if it had seen them.",
    fairness.CHOSEN_ON_SCORED: "{better} was tuned on the dev ratings that it is scored on. A fair "
    "test needs a test part.",
}


def on_model(
    summary: Summary, detail: str = "", afterword: str = "", part: str = "test"
) -> dict[str, str]:
    """How well the subject predicts, by its question.

    `detail` is said before its lead, and `afterword` after it. `part` is the one that was scored.
    """
    name = summary.subject
    if name is None or name not in summary.algorithms:
        return {}
    own, who = summary.algorithms[name], called(summary, name)
    error = f"an NMSE of {own.nmse.mean:.4f}"
    if own.datasets > 1:
        error += f" on average over {own.datasets} datasets"
    sentences = [f"{who} {_standing(summary, name, part)}, with {error}."]
    if detail:
        sentences.append(detail)
    sentences += _leads(summary)
    if afterword:
        sentences.append(afterword)
    if summary.focus:
        return {f"How well does {who} predict?": " ".join(sentences)}
    return {"Which model predicts best?": " ".join(sentences)}


def choice_of_model(summary: Summary, part: str = "test") -> Action | None:
    """Whether the best model's lead is a reason to choose it."""
    leads = _contests(summary)
    if not leads or not summary.tells_anything:
        return None
    best = called(summary, leads[0].better)
    doubtful = [each for each in leads if _could_be_chance(each) or each.head_start]
    title = f"Of these models, choose {best}"
    if doubtful:
        title = f"Do not choose {best} on this ranking alone"
    elif not _leads_every_other(summary, leads[0].better):
        title = f"Prefer {best} to {called(summary, leads[0].worse)}"
    words = _on_lead((doubtful or leads)[0], summary)
    if summary.subject != leads[0].better:
        subject = leads[0].worse
        words = f"{called(summary, subject)} {_standing(summary, subject, part)}. {words}"
    return Action(Urgency.MODEL, title, words, "algorithms")


def real_leads(summary: Summary) -> list[Comparison]:
    """The best one's leads that the answer claims, in words or by naming no doubtful one."""
    leads = _contests(summary) if summary.tells_anything else []
    real = [lead for lead in leads if not _could_be_chance(lead) and not lead.head_start]
    if len(real) == len(leads):
        return real
    return [lead for lead in real if lead.worse == _TEXT_AVERAGE]


def chance_lead(summary: Summary) -> Comparison | None:
    """The best one's lead that the answer says could be chance, if it says so of one."""
    doubtful = [lead for lead in _contests(summary) if _could_be_chance(lead) or lead.head_start]
    if doubtful and summary.tells_anything and not doubtful[0].head_start:
        return doubtful[0]
    return None


def called(summary: Summary, name: str) -> str:
    """An algorithm's name within a sentence."""
    return f"“{label(name, summary.algorithms[name].variant)}”"


def _standing(summary: Summary, name: str, part: str) -> str:
    place, count = [*summary.algorithms].index(name) + 1, len(summary.algorithms)
    if count == 1:
        return "was the only algorithm"
    if place == 1:
        return f"has the lowest {part} error"
    return f"ranks {place} of {count} by {part} error"


def _contests(summary: Summary) -> list[Comparison]:
    """The best one's lead over the subject or, if it is the subject, over each other."""
    best = next(iter(summary.algorithms), None)
    return [
        each
        for each in summary.comparisons
        if each.better == best and summary.subject in (best, each.worse) and each.p is not None
    ]


def _leads_every_other(summary: Summary, best: str) -> bool:
    leads = (each for each in summary.comparisons if each.better == best and each.p is not None)
    return not any(_could_be_chance(lead) or lead.head_start for lead in leads)


def _leads(summary: Summary) -> list[str]:
    best, leads = next(iter(summary.algorithms)), _contests(summary)
    if not leads:
        return []
    # It must beat every other at once, so these p-values need no adjustment.
    doubtful = [each for each in leads if _could_be_chance(each) or each.head_start]
    if summary.tells_anything:
        told = [(doubtful or leads)[0]]
        # Whether one label for each text will do is worth knowing, whatever comes second.
        told += [each for each in leads if each.worse == _TEXT_AVERAGE and each not in told]
    else:
        # No lead is claimed, but the first place must not pass for one either.
        told = doubtful[:1]
    sentences = [_on_lead(each, summary) for each in told]
    unfair = [each for each in told if each.head_start]
    if unfair:
        better, worse = called(summary, best), called(summary, unfair[0].worse)
        sentences.append(_HEAD_STARTS[unfair[0].head_start].format(better=better, worse=worse))
    return sentences


def _on_lead(lead: Comparison, summary: Summary) -> str:
    return (
        f"{_whose(lead, summary)} {_verdict(lead)}: {lead.lead:z.1%} of the squared error "
        f"({interval(lead.estimate, '.1%')})."
    )


def _whose(lead: Comparison, summary: Summary) -> str:
    if summary.subject != lead.better:
        return f"The lead of {called(summary, lead.better)} over it"
    whose = f"Its lead over {called(summary, lead.worse)}"
    if lead.worse != _TEXT_AVERAGE or summary.unseen_texts is None:
        return whose
    if summary.unseen_texts > 0.5:
        return f"{whose}, which has only the average of all ratings for a text that is new,"
    return f"{whose}, which gives everyone a text's average,"


def _verdict(lead: Comparison) -> str:
    if lead.head_start:
        return "is no fair test"
    if _could_be_chance(lead):
        return "could be chance"
    if lead.over == OVER_ANNOTATORS:
        return "holds on these test texts, and only the run's folder could say more"
    return "is real"


def _could_be_chance(lead: Comparison) -> bool:
    return lead.p is None or lead.p >= LEVEL or lead.lead <= 0
