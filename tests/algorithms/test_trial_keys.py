"""A trial is redone when what it runs was edited, and only then."""

import shutil
import subprocess
import sys
from importlib import import_module, reload
from pathlib import Path

import pytest
import torch

import perspectivist
from perspectivist.algorithms.protocol import Context, Cost
from perspectivist.algorithms.registry import BUILT_IN, choose
from perspectivist.algorithms.text.device import Device
from perspectivist.algorithms.text.embeddings import Embeddings
from perspectivist.runs.trials import Trial
from tests.algorithms.conftest import save_tiny
from tests.panels import small_panel

NOTEBOOK = """
import dataclasses, enum, functools, re, threading
import numpy as np, pandas as pd
from pydantic import BaseModel
from scipy.stats import norm
from sklearn.linear_model import Ridge

LIMIT, WORDS, LOCK = 10, {"a", "b", "w11"}, threading.Lock()
TABLE, ARRAY, PATTERN = pd.DataFrame({"x": ["v12"]}), np.array([0.5, 13]), re.compile("p14")
unrelated = values = 99

class Mode(enum.Enum):
    ONE = 15

@dataclasses.dataclass
class Rates:
    rate: float = 16

class Widths(BaseModel):
    width: int = 17

def deep():
    return 18

@functools.cache
def helper(by=19, *, times=20):
    return [deep() * by * times for _ in WORDS]

def make(step):
    return lambda: step

class Base:
    def fit(self, train, context):
        self.mean = train.values.mean() + 21

class Model(Base):
    offset, ridge, stepper, part = 22, Ridge(alpha=23), make(24), functools.partial(helper, 25)

    class Config(BaseModel):
        strength: float = 26

    @staticmethod
    def static():
        return 27

    @property
    def computed(self):
        return 28

    @functools.cached_property
    def kept(self):
        return 29

    def predict(self, pairs):
        used = norm, LIMIT, LOCK, TABLE, ARRAY, PATTERN, Mode, Rates, Widths, helper(), super().fit
        return np.full(len(pairs), 30)
"""
PLUGIN = """
{}
class Mine:
    def fit(self, train, context): pass
    def predict(self, pairs):
        {}
        return [{}] * len(pairs)
"""


def key(algorithm, **options):
    (choice,) = choose([algorithm], {algorithm: options} if options else {})
    return Trial.of("shard", "data", choice, 0, Cost()).trial_id


def defined(source, name="__main__"):
    exec(source, names := {"__name__": name} if name else {})
    return names["Model"]


def run(out, algorithm):
    return perspectivist.run(small_panel(), out=out, algorithms=[algorithm], split="paper")


@pytest.fixture
def importable(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield tmp_path
    for name in [name for name in sys.modules if name.startswith("theirs")]:
        del sys.modules[name]


@pytest.mark.parametrize("name", ["__main__", None])
def test_every_edit_of_a_class_without_a_file_changes_its_key(name):
    edits = [NOTEBOOK.replace(str(number), "77") for number in range(10, 31)]
    edits.append(NOTEBOOK.replace(".mean()", ".max()"))
    keys = [key(defined(each, name)) for each in (NOTEBOOK, *edits)]
    assert len(set(keys)) == len(keys)


def test_comments_and_unrelated_code_do_not_change_it():
    edited = "# A comment\n" + NOTEBOOK.replace("99", "77") + "\nclass Other: pass"
    assert key(defined(edited)) == key(defined(NOTEBOOK))


def test_a_tensor_counts_by_its_values():
    model, keys = defined(NOTEBOOK), []
    for weights in [torch.ones(2), torch.ones(2), torch.zeros(2)]:
        model.weights = weights
        keys.append(key(model))
    assert keys[0] == keys[1] != keys[2]


@pytest.mark.parametrize("hash_seed", ["1", "2"])
def test_an_unchanged_class_has_the_same_key_in_a_new_process(hash_seed, monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", hash_seed)
    say = "from perspectivist.algorithms.registry import choose\nprint(choose([Model], {})[0].version)"
    printed = subprocess.check_output([sys.executable, "-c", NOTEBOOK + say], text=True)
    assert printed.strip() == choose([defined(NOTEBOOK)], {})[0].version


def test_a_class_resumes_though_its_fit_changed_it_and_is_redone_after_an_edit(tmp_path):
    fits = []

    class Counting:
        rating = 2

        def fit(self, train, context):
            fits.append(self.rating)

        def predict(self, pairs):
            return [self.rating] * len(pairs)

    for rating in (2, 2, 2, 4, 4):
        Counting.rating = rating
        assert set(run(tmp_path, Counting).predictions["prediction"]) == {rating}
    assert fits == [2, 4]


@pytest.mark.parametrize(
    "plugin",
    [
        ("from near import RATING", "", "RATING"),
        ("import near", "", "near.RATING"),
        ("", "from near import RATING", "RATING"),
        ("from nest.first import RATING", "", "RATING"),
    ],
)
def test_editing_a_module_that_a_plug_in_imports_redoes_its_trials(plugin, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN.format(*plugin))
    (tmp_path / "nest").mkdir()
    (tmp_path / "nest" / "__init__.py").touch()
    (tmp_path / "nest" / "first.py").write_text("from .second import RATING")
    trials = []
    for rating in (2, 4, 2):
        for file in ("near.py", "nest/second.py"):
            (tmp_path / file).write_text(f"RATING = {rating}")
        result = run(tmp_path / "run", f"{tmp_path}/mine.py:Mine")
        assert set(result.predictions["prediction"]) == {rating}
        trials.append(result.trials)
    assert trials[0].equals(trials[2])


def test_two_plug_ins_each_get_their_own_neighbour(tmp_path):
    for rating in (2, 4):
        (folder := tmp_path / str(rating)).mkdir()
        (folder / "near.py").write_text(f"RATING = {rating}")
        source = PLUGIN.format("", "import near", "near.RATING")
        (folder / "mine.py").write_text(source.replace("Mine", f"Mine{rating}"))
    names = [f"{tmp_path}/{rating}/mine.py:Mine{rating}" for rating in (2, 4)]
    found = perspectivist.run(small_panel(), out=tmp_path / "run", algorithms=names).predictions
    assert {*zip(found["algorithm"], found["prediction"], strict=True)} == {
        ("mine2", 2),
        ("mine4", 4),
    }


@pytest.mark.parametrize("folder", [".", "site-packages"])
@pytest.mark.parametrize("lazily", [False, True])
def test_editing_a_package_changes_its_key(folder, lazily, importable, monkeypatch):
    (package := importable / folder / "theirs").mkdir(parents=True)
    monkeypatch.syspath_prepend(package.parent)
    imports = ["from . import rates", ""][:: -1 if lazily else 1]
    (package / "__init__.py").touch()
    (package / "models.py").write_text(PLUGIN.format(*imports, "rates.RATING"))
    keys = []
    for rating in (2, 2, 4):
        (package / "rates.py").write_text(f"RATING = {rating}")
        reload(import_module("theirs.rates"))
        keys.append(key("theirs.models:Mine"))
    assert keys[0] == keys[1] != keys[2]


def test_a_plug_in_covers_a_local_module_outside_its_folder(importable):
    (file := importable / "plugins" / "mine.py").parent.mkdir()
    file.write_text(PLUGIN.format("import theirs", "", "theirs.RATING"))
    keys = set()
    for rating in (2, 4):
        (importable / "theirs.py").write_text(f"RATING = {rating}")
        reload(import_module("theirs"))
        keys.add(key(f"{file}:Mine"))
    assert len(keys) == 2


def test_released_keys_are_kept(tmp_path):
    """They were computed by release 0.1.0."""
    (tmp_path / "mine.py").write_text(PLUGIN.format("import numpy, json", "", 3))
    assert key(f"{tmp_path}/mine.py:Mine") == "e752b6b9ee76e0d2cbfb"
    assert key("multitask-bert", encoder="prajjwal1/bert-tiny") == "94cf165e2cbdb393349f"
    assert key("sklearn-cell", arguments='{"max_depth": 3}') == "518ed9cfb40674fcd8eb"
    assert [each.slug for each in BUILT_IN.values() if each.version != "1"] == ["chorus"]


@pytest.mark.parametrize(
    ("slug", "option", "file"),
    [
        *[(slug, "encoder", "model") for slug in ("multitask-bert", "masda-ordinal", "text-bert")],
        *[(slug, "encoder", "model") for slug in ("sklearn-column-bert", "tabfm-column-bert")],
        *[("tabfm-cell", "weights", file) for file in ("model", "regression/model")],
    ],
)
def test_a_folder_of_weights_counts_by_its_content(slug, option, file, tmp_path):
    (tmp_path / "regression").mkdir()
    keys = []
    for content in ("old", "old", "new"):
        (tmp_path / file).write_text(content)
        (tmp_path / ".DS_Store").write_text(str(len(keys)))
        keys.append(key(slug, **{option: str(tmp_path)}))
    assert keys[0] == keys[1] != keys[2]


def test_cached_embeddings_are_not_used_for_an_edited_encoder(tiny, tmp_path):
    folder, device = shutil.copytree(tiny, tmp_path / "encoder"), Device(Context(None))

    def embedded(name, cache):
        return Embeddings(str(name), "first", device, cache)(["good cats"]).tolist()

    before = embedded(folder, tmp_path)
    other = save_tiny(tmp_path / "other", "albert")
    for file in Path(other).iterdir():
        shutil.copy(file, folder)
    assert before != embedded(folder, tmp_path) == embedded(other, None)
