import json

import pytest

from perspectivist import InputError
from perspectivist.algorithms.registry import choose


def test_families_expand_and_each_algorithm_comes_once():
    slugs = [each.slug for each in choose(["user-mean", "mean", "bias"], {})]
    assert slugs == ["user-mean", "global-mean", "example-mean", "bias"]


def test_options_are_typed_and_complete():
    (kmf,) = choose(["kmf"], {"kmf": {"factors": "2,4", "epochs": "8", "decay": 0.01}})
    assert (kmf.options["factors"], kmf.options["epochs"]) == ([2, 4], 8)
    assert kmf.options["rates"] == [1e-2, 1e-3, 1e-4]
    assert kmf.changed == ("factors", "epochs")


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        (["kfm"], {}, "Did you mean 'kmf'"),
        ([], {}, "No algorithm"),
        (["kmf"], {"kmf": {"epoch": 1}}, "Did you mean 'epochs'"),
        (["kmf"], {"kmf": {"epochs": 0}}, "epochs must be greater than 0, not '0'"),
        (["mean"], {"mean": {"x": 1}}, "takes no options"),
        (["bias"], {"kmf": {"epochs": 1}}, "not in this study"),
    ],
)
def test_bad_choices_are_refused(names, options, message):
    with pytest.raises(InputError, match=message):
        choose(names, options)


def test_the_command_lists_every_algorithm(cli):
    entries = {each["slug"]: each for each in json.loads(cli("algorithms", "--json").out)}
    assert entries["user-mean"]["family"] == "mean"
    assert (entries["kmf"]["available"], entries["kmf"]["reason"]) == (True, None)
