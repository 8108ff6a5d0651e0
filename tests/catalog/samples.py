"""Writing made-up files in the catalogue's layouts."""

import io
import tarfile
import zipfile

from perspectivist.catalog.loading import load_dataset
from perspectivist.catalog.registry import DATASETS


def put(root, slug, content, name=None):
    """Write one of a dataset's files, by default its first."""
    corpus = DATASETS[slug].corpus
    path = root / corpus.folder / (name or corpus.parts[0].name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def rows(slug, root):
    return list(load_dataset(slug, root).to_pandas().itertuples(index=False, name=None))


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def tarred(members):
    """A tgz file. A string in place of bytes is the target of a link."""
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(data, str):
                member.type, member.linkname = tarfile.SYMTYPE, data
                archive.addfile(member)
            else:
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
    return content.getvalue()
