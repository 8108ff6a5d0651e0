"""Printing what a run is about to do."""

from collections.abc import Collection, Sequence

from perspectivist.algorithms.protocol import Cost
from perspectivist.cli.console import print_table, say
from perspectivist.data.origin import Origin
from perspectivist.errors import counted
from perspectivist.inference.summary import label
from perspectivist.study.plan import Plan
from perspectivist.study.work import Trial

_WORTH_SAYING_SECONDS = 30


def print_plan(plan: Plan, done: Collection[str]) -> None:
    """Say what will run, what it should cost, and what is skipped and why."""
    config, origins = plan.config, [each.origin for each in plan.datasets.found.values()]
    for origin in origins:
        if origin.simulated:
            say(f"{origin.name} is simulated: a program made these ratings up.", "yellow")
        if origin.partial:
            say(f"{origin.label}: {origin.partial}", "yellow")
    _print_catalogue_notes([origin for origin in origins if origin.in_catalogue])
    for reason, names in by_reason(plan.datasets.skipped).items():
        say(f"Skipped {', '.join(names)}: {reason}", "yellow")
    _print_algorithms(plan)
    say(
        f"{counted(len(origins), 'dataset')} × {counted(len(config.set), 'algorithm')} × "
        f"{counted(config.seeds, 'seed')}: {counted(len(plan.trials), 'trial')}, on the "
        f"{plan.scheme} split.",
        "bold",
    )
    pending = [trial for trial in plan.trials if trial.trial_id not in done]
    if done:
        say(f"{len(done):,} done already, {len(pending):,} to run.")
    _print_cost(pending)


def _print_catalogue_notes(origins: Sequence[Origin]) -> None:
    """A user's file has its notes in its receipt."""
    noted: dict[str, list[str]] = {}
    for origin in origins:
        dropped = ", ".join(f"{rows:,} ({reason})" for reason, rows in origin.dropped.items())
        for note in (*origin.notes, *([f"Dropped {dropped}."] if dropped else [])):
            noted.setdefault(note, []).append(origin.name)
    for note, names in noted.items():
        say(f"{', '.join(names)}: {note}")


def _print_algorithms(plan: Plan) -> None:
    obstacles = {
        each.algorithm: each.reason or ""
        for each in plan.skipped
        if each.dataset in plan.datasets.found
    }
    for reason, names in by_reason(obstacles).items():
        say(f"Skipping {', '.join(names)}: {reason}", "yellow")
    running = {trial.choice.slug: trial.choice for trial in plan.trials}.values()
    for notice in dict.fromkeys(filter(None, (choice.notice for choice in running))):
        say(notice, "yellow")
    if running:
        say(f"Algorithms: {', '.join(label(each.slug, each.variant) for each in running)}.")


def _print_cost(trials: Sequence[Trial]) -> None:
    families: dict[str, list[Cost]] = {}
    for trial in trials:
        families.setdefault(trial.choice.family, []).append(trial.cost)
    everything = [trial.cost for trial in trials]
    if sum(cost.seconds for cost in everything) < _WORTH_SAYING_SECONDS:
        return
    say("Estimated from the datasets' sizes; the GPU figures rest on no measurement:")
    print_table(
        ["Family", ">Trials", ">On one CPU core", ">With one A100"],
        [_costs(name, costs) for name, costs in [*families.items(), ("all", everything)]],
    )


def _costs(name: str, costs: Sequence[Cost]) -> tuple[str, ...]:
    on_cpu = sum(cost.seconds * cost.cpus for cost in costs)
    with_gpu = sum(cost.gpu_seconds or cost.seconds * cost.cpus for cost in costs)
    return name, f"{len(costs):,}", _duration(on_cpu), _duration(with_gpu)


def by_reason(skipped: dict[str, str]) -> dict[str, list[str]]:
    """The names that share each reason."""
    names: dict[str, list[str]] = {}
    for name, reason in skipped.items():
        names.setdefault(reason, []).append(name)
    return names


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.1f} hours"
