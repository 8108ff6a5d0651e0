import json

import pytest

from perspectivist.readers.options import ReadOptions
from perspectivist.readers.reading import read_source
from perspectivist.readers.receipt import receipt_of
from tests.panels import rows_of


class Read:
    """A source as it was read: the rows of each question, and the receipt."""

    def __init__(self, source, **options):
        reading = read_source(source, ReadOptions.checked(**options))
        self.receipt, self.datasets = receipt_of(reading), reading.datasets
        named = zip(reading.questions, reading.datasets, strict=True)
        self.questions = {question.name: rows_of(ratings) for question, ratings in named}
        self.notes = " ".join(self.receipt.notes)

    @property
    def rows(self):
        (rows,) = self.questions.values()
        return rows


def only(by_dataset):
    (value,) = by_dataset.values()
    return value


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture
def write(tmp_path):
    """Writes text, bytes or JSON to a file, and returns its path."""

    def to_file(content, name="export"):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return to_file


@pytest.fixture
def read(write):
    return lambda content, **options: Read(write(content), **options)
