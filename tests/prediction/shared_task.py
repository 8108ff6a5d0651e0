"""Simulated files in LeWiDi's layout, and the organisers' metrics written out apart from ours."""

import json

import numpy as np
from scipy.stats import wasserstein_distance

LABELS = ["contradiction", "entailment", "neutral"]
WORDS = ["apple", "brick", "cloud", "drum", "eagle", "flute"]
# Sorted as text, these are in another order than here.
PEOPLE = ["Ann9", "Ann10", "Ann2", "Ann31", "Ann4"]
SIZES = {"train": 60, "dev": 12, "test": 15}


def write_task(folder, name, points=None, seed=0):
    """The files of each part. Without `points`, an answer holds one or two of `LABELS`."""
    rng, files = np.random.default_rng(seed), {}
    ids = iter(rng.permutation(1000) + 1000 * seed)
    for part, size in SIZES.items():
        items = {str(next(ids)): _item(rng, points, f"{part} {n}") for n in range(size)}
        files[part] = folder / f"{name}_{part}.json"
        files[part].write_text(json.dumps(items))
    return files


def _item(rng, points, context):
    kind, people = rng.integers(6), rng.permutation(5)[: rng.integers(3, 6)]
    if points:
        place = (kind + people - 2 + rng.integers(-1, 2, len(people))) * len(points) // 6
        answers = [[str(points[at])] for at in place.clip(0, len(points) - 1)]
    else:
        answers = [sorted({LABELS[kind % 3], LABELS[(kind + (who == 1)) % 3]}) for who in people]

    def share(answer):
        return np.mean([answer in given for given in answers])

    shares = {label: {"0": 1 - share(label), "1": share(label)} for label in LABELS}
    by_person = {PEOPLE[who]: given for who, given in zip(people, answers, strict=True)}
    return {
        "annotation task": "simulated",
        "text": {"context": context, "response": f"{WORDS[kind]} again"},
        "annotators": ",".join(who for who, given in by_person.items() for _ in given),
        "annotations": {who: ",".join(given) for who, given in by_person.items()},
        "soft_label": {str(point): share(str(point)) for point in points} if points else shares,
        "other_info": {"explanations": "never to be read"},
    }


def blinded(file, folder, **blanks):
    """A copy of a test file without its answers, or with these in their place."""
    answers = "annotations", "soft_label"
    items = {
        key: {name: value for name, value in item.items() if name not in answers} | blanks
        for key, item in json.loads(file.read_text()).items()
    }
    folder.mkdir(exist_ok=True)
    (folder / file.name).write_text(json.dumps(items))
    return folder / file.name


def lines_of(file):
    rows = (line.split("\t") for line in file.read_text().splitlines())
    return {key: json.loads(numbers) for key, numbers in rows}


def write_lines(file, lists):
    file.parent.mkdir(exist_ok=True)
    file.write_text("".join(f"{key}\t{numbers}\n" for key, numbers in lists.items()))
    return file


def targets(file):
    """Each item's labels and shares as the organisers list them, a list for each of `LABELS`."""
    labels, shares = {}, {}
    for key, item in json.loads(file.read_text()).items():
        answers, soft = item["annotations"], item["soft_label"]
        if "neutral" in soft:
            labels[key] = [
                [int(label in a.split(",")) for a in answers.values()] for label in LABELS
            ]
            shares[key] = [[soft[label]["0"], soft[label]["1"]] for label in LABELS]
        else:
            labels[key] = [int(answers[who]) for who in item["annotators"].split(",")]
            shares[key] = [*([0.0] if next(iter(soft)) == "1" else []), *soft.values()]
    return labels, shares


def distance(wanted, said, points=1):
    """The error rate of yes and no, or with the number of `points` the absolute distance."""
    return np.mean([np.abs(np.subtract(wanted[key], said[key])).mean() / points for key in wanted])


def manhattan(wanted, said):
    return np.mean([np.abs(np.subtract(wanted[k], said[k])).sum(axis=-1).mean() for k in wanted])


def wasserstein(wanted, said):
    steps = range(len(next(iter(wanted.values()))))
    return np.mean([wasserstein_distance(steps, steps, wanted[key], said[key]) for key in wanted])
