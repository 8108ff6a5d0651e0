"""Options as people type them, and what is said when they are wrong or have no effect."""

import re
import shlex

import pytest
from pydantic import BaseModel, Field

import perspectivist
from perspectivist import InputError
from perspectivist.algorithms.registry import BUILT_IN, choose
from tests.panels import small_panel
from tests.stand_ins import Constant

INTERNALS = re.compile(
    r"Input should|Field required|Extra inputs|Value error|[a-z]\[|constrained|[a-z]\.\d|uple"
)


class Mine(Constant):
    class Config(BaseModel):
        depth: int | None = 3
        sizes: list[int] | None = None
        extra: dict[str, float] = {}
        rate: float = Field(1, alias="lr")

    def __init__(self, config):
        self.config = config


def configured(slug, **options):
    return choose([slug], {slug: options})[0]


@pytest.mark.parametrize(
    "written", ["[64,128]", "64,128", "[64.0, 128]", " 64, 1.28e2 ", "(64, 128,)", "['64', '128']"]
)
def test_a_list_is_read_however_it_is_written(written):
    assert configured("bias", text_strengths=written).options["text_strengths"] == [64, 128]


@pytest.mark.parametrize("written", ["[64]", "64", 64])
def test_one_value_is_a_list_of_one(written):
    assert configured("bias", text_strengths=written).options["text_strengths"] == [64]


def test_a_plug_ins_options_are_read_by_their_types():
    given = {"depth": "none", "sizes": "[1, 2]", "extra": '{"a": 1e-3}', "rate": "2"}
    config = choose([Mine], {"mine": given})[0].build().config
    assert dict(config) == {"depth": None, "sizes": [1, 2], "extra": {"a": 0.001}, "rate": 2}
    with pytest.raises(InputError, match=r"rate must be a number, not 'x'.*`--set mine.rate=1"):
        choose([Mine], {"mine": {"rate": "x"}})


@pytest.mark.parametrize(
    ("assignment", "said"),
    [
        ("bias.text_strengths=[many]", "text_strengths must be a number or 'estimated', not 'many'."),
        ("bias.text_strengths=4,-1", "must be greater than 0 or 'estimated', not '-1'."),
        ("bias.text_strengths=", "text_strengths must be a list of at least 1, not '[]'."),
        ("bias.text_strengths=[64", "must be a number or 'estimated', not '[64'."),
        ("kmf.epochs=1.5", "epochs must be a whole number, not '1.5'."),
        ("kmf.decay=nan", "decay must be a finite number, not 'nan'."),
        ("kmf.kernels=cubic", "kernels must be 'linear', 'rbf' or 'sigmoid', not 'cubic'."),
        ("chorus.without=taste", "'features' or 'personal', not 'taste'."),
        ("masda.frozen=maybe", "frozen must be true or false, not 'maybe'."),
        ("sklearn.arguments={alpha: 1}", "arguments must be a mapping of names to values"),
        ("sklearn.regressor=Rige", "regressor: scikit-learn has no such regressor. Did you mean 'Ridge'?"),
    ],
)  # fmt: skip
def test_a_bad_value_gets_plain_words_and_a_remedy_that_works(assignment, said, cli):
    command = "run", "--dry-run", "--serial", "--algorithms", assignment.partition(".")[0]
    outcome = cli(*command, "--set", assignment)
    assert (outcome.status, said in outcome.err) == (2, True), outcome.err
    message, remedy, _ = outcome.err.split("`")
    assert not INTERNALS.search(message)
    assert cli(*command, *shlex.split(remedy)).status == 0


@pytest.mark.parametrize("slug", BUILT_IN)
def test_every_suggested_default_is_the_default(slug):
    defaults = configured(slug).options
    for name in (name for name, value in defaults.items() if value is not None):
        with pytest.raises(InputError) as refusal:
            configured(slug, **{name: object()})
        value = shlex.split(str(refusal.value).split("`")[1])[1].partition("=")[2]
        assert configured(slug, **{name: value}).options == defaults


@pytest.mark.parametrize(
    ("study", "said"),
    [
        ("seeds: many", "seeds must be a whole number, not 'many'"),
        ("study: mine", "study must be 'paper' or 'lewidi-2025', not 'mine'"),
        ("algorithms: [bias, 3]", "algorithms must be text or a Python class, not '3'"),
        ("algorithms: {bias: 1}", "algorithms must be a list, not "),
        ("set: [bias]", "set: write 'bias' as algorithm.option=value"),
        ("set: {bias: {text_strengths: [x]}}", "must be a number or 'estimated', not 'x'"),
        ("sources: [{path: a.csv, labls: x}]", "there is no option 'labls' (did you mean 'labels'?)"),
        ("sources: [{path: a.csv, labels: {low: x}}]", "labels.low must be a number, not 'x'"),
        ("sources: [{path: a.csv, scale: [1]}]", "scale has too few values"),
        ("sources: [{path: a.csv, scale: [1, 2, 3]}]", "scale must be a list of at most 2"),
    ],
)  # fmt: skip
def test_a_bad_study_gets_plain_words(study, said, cli, tmp_path):
    (file := tmp_path / "study.yaml").write_text(study)
    outcome = cli("run", "--dry-run", "--serial", "--study", file)
    assert (outcome.status, said in outcome.err) == (2, True), outcome.err
    assert not INTERNALS.search(outcome.err.partition(":")[2].partition(": ")[2])


@pytest.mark.parametrize(
    ("names", "options", "ignored"),
    [
        (["multitask"], {"multitask": {"frozen_rate": 1}}, "multitask.frozen_rate"),
        (["multitask"], {"multitask": {"frozen_rate": 1, "frozen": True}}, None),
        (["masda"], {"masda": {"rate": 1, "frozen": True}}, "masda.rate"),
        (["masda-ordinal"], {"masda": {"expectation": True}}, "masda.expectation"),
        (["masda"], {"masda": {"expectation": True}}, None),
        (["sklearn-cell"], {"sklearn": {"encoder": "any"}}, "sklearn.encoder"),
        (["sklearn"], {"sklearn": {"encoder": "any"}}, None),
        (["tabfm"], {"tabfm": {"weights": "any", "download": True}}, "tabfm.download"),
        (["masda-ordinal"], {"masda": {"epochs": 1}, "masda-ordinal": {"epochs": 2}}, "masda.epochs"),
        (["bias", "absent.py:Model"], {"kmf": {"epochs": 1}}, "kmf.epochs"),
        ([type("Deaf", (Constant,), {"Config": Mine.Config})], {"deaf": {"depth": 1}}, "deaf.depth"),
    ],
)  # fmt: skip
def test_an_option_without_effect_is_named(names, options, ignored):
    said = [
        sentence.partition(" is ignored: ")[0] for sentence in choose(names, options)[0].ignored
    ]
    assert said == ([f"--set {ignored}"] if ignored else [])


def test_the_command_and_python_both_say_so(cli, tmp_path):
    said = "--set sklearn.encoder is ignored: only column-bert has an encoder."
    options = "--algorithms", "sklearn-cell,bias", "--set", "sklearn.encoder=any"
    assert cli("run", "--dry-run", "--serial", *options).out.count(said) == 1
    given = {"sklearn": {"encoder": "any", "regressor": "Ridge"}}
    with pytest.warns(UserWarning, match=said):
        perspectivist.run(
            small_panel(), out=tmp_path, algorithms="sklearn-cell", options=given, split="paper"
        )
