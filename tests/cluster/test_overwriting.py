"""The guard on what is overwritten, in a bucket."""

from pathlib import Path

import pytest

import perspectivist
from perspectivist import InputError
from perspectivist.io.paths import locate
from tests.io.test_overwriting import IS_READ, NOT_OURS, write_labels
from tests.panels import panel_file, small_panel

pytestmark = pytest.mark.thorough


def test_inputs_and_others_objects_stay(bucket, cli, tmp_path):
    folder, content = f"{bucket}/guarded", panel_file(tmp_path / "panel.csv").read_bytes()
    locate(raw := f"{folder}/labels.csv").write_bytes(content)
    for source in (raw, folder, f"{folder}/"):
        assert IS_READ in cli("labels", source, "--out", raw, "--overwrite").err
    assert NOT_OURS in cli("labels", tmp_path / "panel.csv", "--out", raw).err
    assert locate(raw).read_bytes() == content
    for name in ("new.csv", "new.parquet") * 2:
        write_labels(Path(f"{folder}/{name}"), inputs=[folder])


def test_an_edited_table_of_a_run_stays(bucket):
    out = f"{bucket}/edited"
    table = perspectivist.run(small_panel(), out=out, algorithms="bias").path / "metrics.csv"
    table.write_text("mine")
    with pytest.raises(InputError, match=NOT_OURS):
        perspectivist.run(small_panel(), out=out, algorithms="user-mean")
    assert table.read_text() == "mine"
