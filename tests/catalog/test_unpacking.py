import pytest

from perspectivist.catalog import unpacking
from perspectivist.catalog.unpacking import ArchiveError, unpack
from tests.catalog.samples import tarred, zipped

both_formats = pytest.mark.parametrize("pack", [zipped, tarred])


@pytest.fixture
def take(tmp_path, root):
    def unpacked(content, *names):
        (archive := tmp_path / "archive").write_bytes(content)
        unpack(archive, {name: root / name for name in names})
        return {path.name: path.read_bytes() for path in root.iterdir()}

    return unpacked


@both_formats
def test_only_wanted_members_are_written_and_only_to_their_targets(pack, take, tmp_path):
    members = {"top/a.csv": b"A", "../b.csv": b"B", f"{tmp_path}/c.csv": b"C", "d.csv": b"D"}
    assert take(pack(members), "a.csv", "b.csv") == {"a.csv": b"A", "b.csv": b"B"}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["archive", "data"]


def test_a_link_is_not_followed(take):
    with pytest.raises(ArchiveError, match=r"does not hold 'a\.csv'"):
        take(tarred({"other.csv": b"A", "a.csv": "other.csv"}), "a.csv")


@both_formats
@pytest.mark.parametrize(
    ("members", "problem"),
    [
        ({}, "does not hold 'b'"),
        ({"x/b": b"1", "y/b": b"2"}, "holds more than one 'b'"),
        ({"b": bytes(1001)}, "unpacks to more than 1,000 bytes"),
        (dict.fromkeys("bcdef", b""), "or 5 files"),
    ],
)
def test_a_refused_archive_writes_nothing(pack, members, problem, take, root, monkeypatch):
    monkeypatch.setattr(unpacking, "MOST_UNPACKED_BYTES", 1000)
    monkeypatch.setattr(unpacking, "MOST_MEMBERS", 5)
    with pytest.raises(ArchiveError, match=problem):
        take(pack({"a": b"A"} | members), "a", "b")
    assert not list(root.iterdir())


@both_formats
def test_no_damaged_byte_passes_into_a_file(pack, take, root):
    original = b"text,rating\n" * 20
    content, refused = pack({"a": original}), 0
    for at in range(len(content)):
        flipped = content[:at] + bytes([content[at] ^ 0x55]) + content[at + 1 :]
        for damaged in (flipped, content[:at]):
            try:
                assert take(damaged, "a") == {"a": original}
            except ArchiveError:
                refused += 1
    assert refused > len(content)
