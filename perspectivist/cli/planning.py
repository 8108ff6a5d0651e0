"""Printing what a run is about to do."""

import os
from collections.abc import Collection, Sequence

import numpy as np

from perspectivist.algorithms.protocol import Cost
from perspectivist.cli.console import print_table, say
from perspectivist.data.origin import Origin
from perspectivist.errors import by_reason, counted, listing
from perspectivist.measures.hypotheses.summary import label
from perspectivist.runs.trials import Trial
from perspectivist.study.config import PAPER
from perspectivist.study.paper_sizes import paper_trials
from perspectivist.study.pipeline import work_ahead
from perspectivist.study.plan import Plan
from perspectivist.study.tuning import candidates_of
from ray_jobs.cluster import Cluster, Shape
from ray_jobs.nodes import CARD_SIZE, NodeType

_WORTH_SAYING_SECONDS = 30
_ASSUMED = Cluster([NodeType("assumed", {"CPU": 1024, "GPU": 1, f"{CARD_SIZE}80": 1})])
_BASIS = (
    "Basis: each algorithm's steps or arithmetic at the datasets' sizes. The CPU rates were "
    "measured on one core of an AMD EPYC."
)
_GPU_BASIS = "The GPU rate is assumed, at a fifth of an A100's peak, and rests on no measurement."
_BILLING = (
    "Those are the hours in use. A machine is billed with all its cards, also while it starts and "
    "while it waits to be given back."
)


def print_plan(plan: Plan, done: Collection[str]) -> None:
    """Say what will run, what it should cost, and what is skipped and why."""
    config, origins = plan.config, [each.origin for each in plan.datasets.held.values()]
    for origin in origins:
        if origin.simulated:
            say(f"{origin.name} is simulated: a program made these ratings up.", "yellow")
        if origin.partial:
            say(f"{origin.label}: {origin.partial}", "yellow")
    _print_catalogue_notes([origin for origin in origins if origin.in_catalogue])
    for reason, names in by_reason(plan.datasets.skipped.items()).items():
        say(f"Skipped {', '.join(names)}: {reason}", "yellow")
    hidden = dict.fromkeys(plan.hidden_groups)
    if hidden and not config.dry_run:
        # The name of a level that one person has is that person's attribute.
        which = (
            listing(hidden) if config.real_names else f"{len(hidden):,}. --real-names names them"
        )
        say(f"Groups with fewer than {config.min_group} annotators are hidden: {which}.", "yellow")
    if not config.set:
        return
    _print_algorithms(plan)
    varied = len({str(trial.condition and trial.condition.labels) for trial in plan.trials})
    conditions = f" × {varied} conditions" if varied > 1 else ""
    unfit = sum(each.dataset in plan.datasets.held for each in plan.skipped)
    skipped = f" ({unfit:,} more skipped)" if unfit else ""
    say(
        f"{counted(len(origins), 'dataset')} × {counted(len(config.set), 'algorithm')}"
        f"{conditions} × {counted(config.seeds, 'seed')}: {counted(len(plan.trials), 'trial')}"
        f"{skipped}, on the {plan.splitter} split.",
        "bold",
    )
    candidates = candidates_of(plan.trials)
    if candidates:
        say(f"Tuning first scores {counted(len(candidates), 'candidate')} on dev.")
    pending = work_ahead(plan, done)
    if done:
        say(f"{len(done):,} done already, {len(pending):,} to run.")
    _print_cost(pending)


def print_shapes(plan: Plan, done: Collection[str], cluster: Cluster | None) -> None:
    """Print the CPUs and GPU shares that the remaining trials need, and for how long."""
    shapes: dict[Shape, list[Trial]] = {}
    for trial in work_ahead(plan, done):
        shapes.setdefault((cluster or _ASSUMED).shapes(trial)[0], []).append(trial)
    rows, totals = [], np.zeros(3)
    for shape in sorted(shapes, key=lambda each: (each.gpu, each.gigabytes or 0, each.cpus)):
        hours = (
            sum(map(shape.seconds, shapes[shape]))
            / 3600
            * np.array([shape.cpus, bool(shape.gpu), shape.gpu])
        )
        totals += hours
        room = f"{cluster.holds(shape):,}" if cluster else "–"
        rows.append((str(shape), f"{len(shapes[shape]):,}", room, *(f"{h:.2f}" for h in hours[:2])))
    if not cluster and any(shape.gpu for shape in shapes):
        say("These shapes are for cards of 80 GB. --cluster FILE shows those of your nodes.")
    if rows:
        print_table(["Shape", ">Trials", ">At once", ">CPU hours", ">GPU hours"], rows)
    packed = ""
    if totals[2] < totals[1]:
        packed = f", or {totals[2]:.2f} if sharing a card slows no trial"
    on_gpus = f" and {totals[1]:.2f} GPU hours{packed}" if totals[1] else ""
    say(f"Estimated: {totals[0]:.2f} CPU hours{on_gpus}.")
    _print_left_out(plan)
    if not cluster:
        _print_time_here([trial for trials in shapes.values() for trial in trials])
    elif totals[1]:
        say(_BILLING)
    if plan.config.study == PAPER:
        print_whole_paper(plan.config.seeds)
    else:
        say(f"{_BASIS} {_GPU_BASIS}" if totals[1] else _BASIS)


def print_whole_paper(seeds: int) -> None:
    """Say what all of the paper's study should cost, whatever is installed or downloaded here."""
    trials = paper_trials()
    say(
        f"\nThe whole study, at the sizes that the paper gives: {len(trials):,} trials for each "
        f"seed. With {counted(seeds, 'seed')}:",
        "bold",
    )
    _print_families(trials * seeds)
    say(f"{_BASIS} {_GPU_BASIS}")


def _print_left_out(plan: Plan) -> None:
    running = {trial.choice.slug for trial in plan.trials}
    left_out = [slug for slug in plan.config.set if slug not in running]
    if plan.datasets.skipped:
        every = len(plan.datasets.skipped) + len(plan.datasets.held)
        left_out.append(f"{len(plan.datasets.skipped)} of the {every} datasets")
    if left_out:
        say(f"That leaves out what is skipped here: {', '.join(left_out)}.", "yellow")
    if plan.datasets.skipped and not plan.config.data_dir:
        say("A dry run downloads nothing. The real one fetches and runs those that it can.")


def _print_time_here(trials: Sequence[Trial]) -> None:
    """Say how long the trials would take without a GPU, and how long those that need none."""
    if not trials:
        return
    cores = os.cpu_count() or 1

    def duration(some: Sequence[Trial]) -> str:
        spread = sum(trial.cost.seconds * trial.cost.cpus for trial in some) / cores
        return _duration(max(spread, *(trial.cost.seconds for trial in some)))

    say(f"On this machine's {counted(cores, 'CPU')} alone, that takes about {duration(trials)}.")
    light = [trial for trial in trials if not trial.cost.gpu_gigabytes]
    if 0 < len(light) < len(trials):
        slugs = ",".join(dict.fromkeys(trial.choice.slug for trial in light))
        say(f"Those that have no use for a GPU take about {duration(light)}: --algorithms {slugs}")


def _print_catalogue_notes(origins: Sequence[Origin]) -> None:
    """Print the notes of public datasets. A user's file has its notes in its receipt."""
    noted = [(origin.name, note) for origin in origins for note in (*origin.notes, origin.losses)]
    for note, names in by_reason(each for each in noted if each[1]).items():
        say(f"{', '.join(names)}: {note}")


def _print_algorithms(plan: Plan) -> None:
    obstacles = {
        each.algorithm: each.reason or ""
        for each in plan.skipped
        if each.dataset in plan.datasets.held
    }
    for reason, names in by_reason(obstacles.items()).items():
        say(f"Skipping {', '.join(names)}: {reason}", "yellow")
    running = {trial.choice.slug: trial.choice for trial in plan.trials}.values()
    notices = (said for choice in running for said in (choice.notice, *choice.ignored))
    for notice in dict.fromkeys(filter(None, notices)):
        say(notice, "yellow")
    if running:
        say(f"Algorithms: {', '.join(label(each.slug, each.variant) for each in running)}.")


def _print_cost(trials: Sequence[Trial]) -> None:
    everything = [trial.cost for trial in trials]
    if sum(cost.seconds for cost in everything) < _WORTH_SAYING_SECONDS:
        return
    if not any(cost.gpu_gigabytes for cost in everything):
        say(f"Estimated from the datasets' sizes: {_costs('all', everything)[2]} on one CPU core.")
        return
    say("Estimated from the datasets' sizes; the GPU figures rest on no measurement:")
    _print_families(trials)


def _print_families(trials: Sequence[Trial]) -> None:
    families: dict[str, list[Cost]] = {}
    for trial in trials:
        families.setdefault(trial.choice.family, []).append(trial.cost)
    families["all"] = [trial.cost for trial in trials]
    print_table(
        ["Family", ">Trials", ">On one CPU core", ">With one A100"],
        [_costs(name, costs) for name, costs in families.items()],
    )


def _costs(name: str, costs: Sequence[Cost]) -> tuple[str, ...]:
    on_cpu = sum(cost.seconds * cost.cpus for cost in costs)
    with_gpu = sum(cost.gpu_seconds or cost.seconds * cost.cpus for cost in costs)
    return name, f"{len(costs):,}", _duration(on_cpu), _duration(with_gpu)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return counted(max(round(seconds), 1), "second")
    if seconds < 5400:
        return f"{seconds / 60:.0f} minutes"
    hours = seconds / 3600
    return f"{hours:.1f} hours" if hours < 20 else f"{hours:,.0f} hours"
