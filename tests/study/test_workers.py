"""What topics send to a worker, and get back, is a copy."""

import pytest
from ray import cloudpickle

import perspectivist
from perspectivist.study.executor import Executor
from tests.analyses.conftest import assert_same_tables, tables_in
from tests.panels import small_panel


class Copying(Executor):
    def gather(self, tasks):
        def copy(value):
            return cloudpickle.loads(cloudpickle.dumps(value))

        return [copy(copy(task)()) for task in tasks]


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("run", {"algorithms": "bias"}),
        ("groups", {"seeds": 1}),
        ("withhold", {"algorithms": "bias", "kept": [0]}),
    ],
)
def test_every_table_is_that_of_one_process(name, options, tmp_path):
    rows = small_panel().to_pandas()
    rows["side"] = (rows["annotator"].str[-1].astype(int) % 2).map({0: "left", 1: "right"})
    for out, executor in {"here": Executor(), "copied": Copying()}.items():
        getattr(perspectivist, name)(
            rows, out=tmp_path / out, attribute="side", executor=executor, **options
        )
    here = tables_in(tmp_path / "here")
    assert here
    assert_same_tables(tables_in(tmp_path / "copied"), here)
