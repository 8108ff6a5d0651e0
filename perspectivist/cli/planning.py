"""Printing what a run is about to do."""

from collections.abc import Collection

from perspectivist.cli.console import say
from perspectivist.errors import counted
from perspectivist.study.plan import Plan


def print_plan(plan: Plan, done: Collection[str]) -> None:
    """Say what will run, what it should cost, and what is skipped and why."""
    config, origins = plan.config, [each.origin for each in plan.datasets.found.values()]
    for origin in origins:
        if origin.simulated:
            say(f"{origin.name} is simulated: a program made these ratings up.", "yellow")
        if origin.partial:
            say(f"{origin.label}: {origin.partial}", "yellow")
    for reason, names in by_reason(plan.datasets.skipped).items():
        say(f"Skipped {', '.join(names)}: {reason}", "yellow")
    say(
        f"{counted(len(origins), 'dataset')} × {counted(len(config.set), 'algorithm')}"
        f" × {counted(config.seeds, 'seed')} = {counted(len(plan.trials), 'trial')}"
        f" ({', '.join(config.set)}), on the {config.split} split.",
        "bold",
    )
    pending = [trial.cost for trial in plan.trials if trial.trial_id not in done]
    seconds = sum(cost.seconds * cost.cpus for cost in pending)
    if done:
        say(f"{len(done):,} done already, {len(pending):,} to run.")
    if seconds >= 10:
        say(f"Estimated from the datasets' sizes: {_duration(seconds)} of CPU time.")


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
