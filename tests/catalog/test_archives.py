import pytest

from perspectivist.catalog.raw_files import read_members
from perspectivist.errors import InputError
from tests.catalog.samples import tarred, zipped

both_formats = pytest.mark.parametrize(("pack", "name"), [(zipped, "a.zip"), (tarred, "a.tgz")])


def read(archive, content, *names):
    archive.write_bytes(content)
    return read_members(archive, names)


def test_a_link_is_not_followed(root):
    with pytest.raises(InputError, match=r"does not hold 'a\.csv'"):
        read(root / "a.tgz", tarred({"other.csv": b"A", "a.csv": "other.csv"}), "a.csv")


@both_formats
@pytest.mark.parametrize("members", [{}, {"x/b": b"1", "y/b": b"2"}, {"x/a": b"1"}])
def test_each_member_must_be_there_once(pack, name, members, root):
    with pytest.raises(InputError, match="does not hold 'a', 'b' exactly once"):
        read(root / name, pack({"a": b"A"} | members), "a", "b")


@both_formats
def test_no_damaged_byte_passes_into_a_file(pack, name, root):
    original = b"text,rating\n" * 20
    content, refused = pack({"a": original}), 0
    for at in range(len(content)):
        flipped = content[:at] + bytes([content[at] ^ 0x55]) + content[at + 1 :]
        for damaged in (flipped, content[:at]):
            try:
                assert read(root / name, damaged, "a") == {"a": original}
            except InputError:
                refused += 1
    assert refused > len(content)
