"""From a text file in any encoding to UTF-8."""

import codecs
import re

import pyarrow as pa
from charset_normalizer import from_bytes

from perspectivist.errors import InputError, quote
from perspectivist.readers.formats.archives import File
from perspectivist.readers.log import Log

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_WINDOWS = ["cp1250", "cp1251", "cp1253", "cp1255", "cp1256", "cp932", "gb18030", "cp949", "cp950"]
_SAMPLE = 1 << 20


def as_utf8(file: File, stated: str | None, log: Log) -> bytes:
    """The file's text in UTF-8, without a byte-order mark."""
    marked = next((name for mark, name in _MARKS.items() if file.data.startswith(mark)), None)
    encoding = marked or stated or _unmarked_utf16(file.data) or "utf-8"
    try:
        data = _transcode(file.data, encoding)
    except LookupError:
        raise InputError(f"{quote(encoding)} is no encoding. Try --encoding cp1252.") from None
    except UnicodeError as error:
        guess = None if marked or stated or encoding != "utf-8" else _guess(file.data)
        if guess is None:
            raise _undecodable(file, encoding, error) from None
        log.note(f"The text is not UTF-8 and was read as {guess}. --encoding names another.")
        data = _transcode(file.data, guess)
    if b"\0" in data:
        raise InputError(
            f"{quote(file.path)} is not a text file, or is damaged: it holds zero bytes. Save "
            "the ratings as CSV, TSV, XLSX, Parquet, JSON or JSONL."
        )
    return data.removeprefix(codecs.BOM_UTF8)


def _transcode(data: bytes, encoding: str) -> bytes:
    return data if encoding == "utf-8" and _is_utf8(data) else data.decode(encoding).encode()


def _is_utf8(data: bytes) -> bool:
    """Checked in place: decoding would copy the file."""
    ends = pa.array([0, len(data)]).buffers()[1]
    try:
        pa.LargeStringArray.from_buffers(1, ends, pa.py_buffer(data)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _unmarked_utf16(data: bytes) -> str | None:
    even, odd = data[:200:2].count(0), data[1:200:2].count(0)
    if max(even, odd) <= max(4 * min(even, odd), len(data[:200]) // 8):
        return None
    return "utf-16-be" if even > odd else "utf-16-le"


def _guess(data: bytes) -> str | None:
    """A legacy encoding that fits, unless the file is UTF-8 with some damage."""
    lines = b"\n".join(sorted(set(re.findall(rb"(?m)^[^\n]*[\x80-\xff][^\n]*", data))))[:_SAMPLE]
    as_utf8 = lines.decode(errors="replace")
    broken = as_utf8.count("\ufffd")
    if len(re.findall(r"[^\x00-\x7f]", as_utf8)) - broken >= broken:
        return None
    # Western text has few accents in a row, and detectors often mistake it in a short file.
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{3,}", lines)))
    candidates = ["cp1252"] if 2 * in_runs < broken else []
    candidates += [match.encoding for match in from_bytes(lines, cp_isolation=_WINDOWS)]
    return next((name for name in [*candidates, "cp1252"] if _fits(data, name)), None)


def _fits(data: bytes, encoding: str) -> bool:
    try:
        data.decode(encoding)
    except UnicodeDecodeError:
        return False
    return True


def _undecodable(file: File, encoding: str, error: UnicodeError) -> InputError:
    line = file.data.count(b"\n", 0, getattr(error, "start", 0)) + 1
    return InputError(
        f"Line {line} of {quote(file.path)} is not valid {encoding}: the file is damaged, or mixes "
        "encodings. Save it again as UTF-8, or name its encoding: --encoding cp1252."
    )
