"""Labels and flags on each ordinary design, beside the plain mean and majority. All is simulated.

python -m benchmarks.projects [--seeds 20] [--crossed]

The methods were developed on seeds below 100.
"""

from collections import Counter

import pandas as pd
import typer

from perspectivist.analyses.labels.table import label_texts
from perspectivist.measures.annotators.flags import FLAGS
from perspectivist.measures.annotators.profiles import profile_annotators
from perspectivist.testing import DESIGNS, broken_rules, score_labels, simulate_project

FIRST_SEED = 1000
OTHER = {"panel": "truth", "truth": "panel"}


def labels_on(design: str, scale: str, target: str, raters: str, seeds: range) -> dict[str, object]:
    """The means over the seeds of one target's labels, from raters of that kind or the other."""
    scores = []
    for seed in seeds:
        project = simulate_project(design, scale, target=raters, seed=seed)
        table = label_texts(project.read(), target, seed=seed).table
        scores.append(score_labels(project, table, target))
    mean = pd.DataFrame(scores).mean()
    return {
        "error / plain": mean["error"] / mean["plain_error"] if mean["plain_error"] else None,
        "order - plain": mean["order"] - mean["plain_order"],
        "accuracy": mean["accuracy"],
        "plain accuracy": mean["plain_accuracy"],
        "coverage": mean["coverage"],
        "right if sure": mean["sure_and_right"] / mean["sure"] if mean["sure"] else None,
        "broken": ", ".join(broken_rules(scores)),
    }


def flags_on(design: str, seeds: range) -> Counter[str]:
    """How many of each planted kind, and of the others, there are and are flagged."""
    counts: Counter[str] = Counter()
    for scale in DESIGNS[design]:
        for seed in seeds:
            project = simulate_project(design, scale, target=[*OTHER][seed % 2], seed=seed)
            people = profile_annotators(project.read()[0], seed)
            roles = people["annotator"].map(project.planted).astype("str").fillna("others")
            counts.update(roles)
            counts.update("flagged " + roles[people["flag"].isin(FLAGS)])
            counts.update(panels=1, factions=int(people["faction"].notna().any()))
    return counts


def main(seeds: int = 20, crossed: bool = False) -> None:
    """Print a table for each target, and the flags. `crossed` gives each the other's raters."""
    draws = range(FIRST_SEED, FIRST_SEED + seeds)
    for target in ("truth", "panel"):
        raters = OTHER[target] if crossed else target
        rows = {
            (design, scale): labels_on(design, scale, target, raters, draws)
            for design, scales in DESIGNS.items()
            for scale in scales
        }
        table = pd.DataFrame.from_dict(rows, orient="index")
        print(f"\n--target {target}\n{table.to_string(float_format='{:.3f}'.format)}", flush=True)
    for design in () if crossed else DESIGNS:
        counts = flags_on(design, draws)
        roles = (
            each for each in counts if each.split()[0] not in ("flagged", "panels", "factions")
        )
        said = ", ".join(f"{counts[f'flagged {each}']} of {counts[each]} {each}" for each in roles)
        print(f"{design}: flagged {said}; factions in {counts['factions']} of {counts['panels']}")


if __name__ == "__main__":
    typer.run(main)
