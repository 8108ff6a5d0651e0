"""A trial is redone when what it runs was edited, and only then."""

import os
import shutil
import subprocess
import sys
from importlib import import_module, reload
from pathlib import Path
from types import ModuleType

import pytest

import perspectivist
from perspectivist.algorithms.protocol import Context, Cost, misspelt_members
from perspectivist.algorithms.registry import BUILT_IN, choose
from perspectivist.algorithms.text.device import Device
from perspectivist.algorithms.text.embeddings import Embeddings
from perspectivist.runs.trials import Trial
from tests.algorithms.conftest import save_tiny
from tests.panels import small_panel

SCRIPT = """
import functools, theirs_settings
import numpy as np
from sklearn.linear_model import Ridge

def adding(step):
    return lambda x: x + step

limit, WORDS, unrelated = GIVEN["limit"], {"a", "b", "c"}, GIVEN["unrelated"]
pool = np.median if GIVEN["pool"] else np.mean
CONFIG, add = {"shift": GIVEN["config"], "f": lambda x: x}, adding(GIVEN["closure"])
theirs_settings.shift = GIVEN["other module"]

class Model:
    ridge = Ridge(alpha=GIVEN["attribute"])
    @property
    def size(self): return 1
    @functools.cached_property
    def kept(self): return 2
    def fit(self, train, context): super().__init__()
    def predict(self, pairs): return limit, WORDS, pool, CONFIG, add, theirs_settings.shift
"""
SET_BY_A_SCRIPT = ("limit", "pool", "config", "closure", "other module", "attribute")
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


def run(out, algorithm):
    return perspectivist.run(small_panel(), out=out, algorithms=[algorithm], split="paper")


@pytest.fixture
def importable(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield tmp_path
    for name in [name for name in sys.modules if name.startswith("theirs")]:
        del sys.modules[name]


def write_earlier(file, source):
    """As if the file had been saved before this process started."""
    file.write_text(source)
    os.utime(file, (0, 0))


def test_a_scripts_class_keeps_its_key_until_its_source_or_a_value_that_it_names_changes(
    importable,
):
    write_earlier(importable / "theirs_settings.py", "shift = 0")

    def key_with(changed, source=SCRIPT):
        script = sys.modules["theirs"] = ModuleType("theirs")
        write_earlier(importable / "theirs.py", source)
        script.__file__ = importable / "theirs.py"
        script.GIVEN = {name: int(name == changed) for name in (*SET_BY_A_SCRIPT, "unrelated")}
        exec(source, vars(script))
        del script.GIVEN
        return key(script.Model)

    first = key_with(None)
    assert key_with("unrelated") == first
    assert [name for name in SET_BY_A_SCRIPT if key_with(name) == first] == []
    assert key_with(None, SCRIPT.replace("return 2", "return 3")) != first
    with_a_lock = SCRIPT + "    import threading; lock = threading.Lock()"
    assert key_with(None, with_a_lock) != key_with(None, with_a_lock)


@pytest.mark.thorough
def test_an_unchanged_class_has_the_same_key_in_a_new_process(tmp_path, monkeypatch):
    write_earlier(tmp_path / "theirs_settings.py", "shift = 0")
    given = "import collections; GIVEN = collections.Counter()"
    say = "from perspectivist.algorithms.registry import choose\nprint(choose([Model], {})[0].version)"
    write_earlier(tmp_path / "script.py", given + SCRIPT + say)
    versions = set()
    for hash_seed in "12":
        monkeypatch.setenv("PYTHONHASHSEED", hash_seed)
        versions.add(subprocess.check_output([sys.executable, tmp_path / "script.py"]))
    assert len(versions) == 1


def test_a_class_that_a_function_made_is_always_fitted_again(tmp_path):
    def constant(rating):
        class Constant:
            def fit(self, train, context):
                pass

            def predict(self, pairs):
                return [rating] * len(pairs)

        return Constant

    for rating in (2, 4):
        assert set(run(tmp_path, constant(rating)).predictions["prediction"]) == {rating}


def test_a_notebooks_class_has_no_lasting_key(importable):
    notebook = sys.modules["theirs"] = ModuleType("theirs")
    exec(PLUGIN.format("", "", 3), vars(notebook))
    assert key(notebook.Mine) != key(notebook.Mine)


def test_a_file_that_was_edited_after_its_import_gives_no_lasting_key(importable):
    write_earlier(importable / "theirs.py", PLUGIN.format("", "", 3))
    model = import_module("theirs").Mine
    first = key(model)
    assert key(model) == first
    model.strength = 2
    assert key(model) != first
    (importable / "theirs.py").write_text(PLUGIN.format("", "", 4))
    assert key(model) != key(model)


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("predict_intervals", "predict_interval"),
        ("distributions", "distribution"),
        ("takes_categorys", "takes_categories"),
        ("config", "Config"),
    ],
)
def test_a_misspelt_member_is_noticed(name, meant):
    model = type("Mine", (), {"fit": print, "predict": print, name: True})
    (choice,) = choose([model], {})
    assert choice.ignored == (f"mine defines {name}, which nothing reads. Did you mean {meant}?",)


def test_the_user_is_told_of_a_misspelt_member(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        PLUGIN.format("", "", 3) + "    def predict_bind(self, pairs): pass"
    )
    said = cli("run", "--algorithms", f"{tmp_path}/mine.py:Mine", "--serial", "--dry-run").out
    assert "Did you mean predict_blind?" in said


def test_our_own_algorithms_have_none():
    assert not any(misspelt_members(each.locate()) for each in BUILT_IN.values())


@pytest.mark.thorough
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
    imports = ["from . import rates", ""]
    if lazily:
        imports.reverse()
    write_earlier(package / "__init__.py", "")
    write_earlier(package / "models.py", PLUGIN.format(*imports, "rates.RATING"))
    keys = []
    for rating in (2, 2, 4):
        write_earlier(package / "rates.py", f"RATING = {rating}")
        reload(import_module("theirs.rates"))
        keys.append(key("theirs.models:Mine"))
    assert keys[0] == keys[1] != keys[2]


def test_a_plug_in_covers_a_local_module_outside_its_folder(importable):
    (file := importable / "plugins" / "mine.py").parent.mkdir()
    file.write_text(PLUGIN.format("import theirs", "", "theirs.RATING"))
    keys = set()
    for rating in (2, 2, 4):
        write_earlier(importable / "theirs.py", f"RATING = {rating}")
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
        return Embeddings(str(name), None, "first", device, cache)(["good cats"]).tolist()

    before = embedded(folder, tmp_path)
    other = save_tiny(tmp_path / "other", "albert")
    for file in Path(other).iterdir():
        shutil.copy(file, folder)
    assert before != embedded(folder, tmp_path) == embedded(other, None)
