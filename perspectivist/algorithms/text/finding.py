"""From the name that a user gives an encoder to its files: a folder, or one commit on the Hub."""

import json
from pathlib import Path

from perspectivist.algorithms.protocol import Context
from perspectivist.algorithms.text.hub import Source
from perspectivist.errors import PerspectivistError
from perspectivist.io.paths import is_address, local_copy, locate, require_reachable

MODULES = "modules.json"


def find_encoder(name: str, revision: str | None) -> Source:
    """Where an encoder's files are. A folder in a bucket is downloaded."""
    folder = local_copy(name)
    if folder.is_dir():
        return Source(name, str(folder))
    if is_address(name):
        raise PerspectivistError(f"There is no folder {locate(name)}. Check the encoder's address.")
    return Source(name, name, revision)


def revision_of(name: str) -> str | None:
    """The Hub's commit that is cached or, if none is, its latest. None for a folder."""
    if is_address(name) or local_copy(name).is_dir():
        return None
    source = Source(name, name)
    if config := hub_file(source, "config.json") or hub_file(source, MODULES):
        return config.parent.name
    raise source.refusal("the Hub has no config.json under that name")


def noted_revision(name: str, context: Context) -> str | None:
    """`revision_of`, which also goes into the trial's details."""
    if revision := revision_of(name):
        context.details["encoder_revision"] = revision
    return revision


def hub_file(source: Source, file: str) -> Path | None:
    """A file of a model on the Hub, fetched unless it is cached. None if the model has none."""
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    try:
        known = try_to_load_from_cache(source.place, file, revision=source.revision)
        if known is None:
            known = hf_hub_download(source.place, file, revision=source.revision)
    except errors.RemoteEntryNotFoundError:
        return None
    except errors.GatedRepoError:
        raise source.refusal("its makers ask that you accept their terms on the Hub") from None
    except errors.RepositoryNotFoundError:
        raise source.refusal("the Hub has no such model, or it is private") from None
    except (OSError, ValueError) as error:
        # A mirror of the Hub says no more than this of a file that is not there.
        cause = error.__cause__
        if isinstance(cause, errors.HfHubHTTPError):
            if (status := cause.response.status_code) == 404:
                return None
            raise source.refusal(f"it is not cached, and the Hub answered {status}") from None
        if isinstance(cause, errors.OfflineModeIsEnabled):
            raise source.refusal("it is not cached, and HF_HUB_OFFLINE is set") from None
        if isinstance(error, errors.LocalEntryNotFoundError):
            raise source.refusal("it is not cached, and the Hub did not answer") from None
        raise source.refusal(error) from None
    return Path(known) if isinstance(known, str) else None


def folders_of(name: str) -> list[str]:
    """An encoder's name and, if that is a sentence encoder's folder, those of its later layers."""
    folder = locate(name)
    require_reachable(folder)
    if not (listing := folder / MODULES).is_file():
        return [name]
    try:
        paths = [module["path"] for module in json.loads(listing.read_bytes())]
    except (ValueError, KeyError, TypeError):
        raise Source(name, name).refusal(f"its {MODULES} is damaged") from None
    return [name, *(f"{name}/{path}" for path in paths if path)]
