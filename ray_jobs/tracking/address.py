"""Which MLflow a run is logged to, and keeping its password out of all that is written."""

import os
import re
from urllib.parse import urlsplit

from perspectivist.errors import InputError
from perspectivist.runs.folder import RunFolder

DATABASE = "mlflow.db"
URI_VARIABLE = "MLFLOW_TRACKING_URI"
PRIVATE = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}

_LOGIN = re.compile(r"(?<=://)[^:/]*:(.*)@")
_IN_A_QUERY = re.compile(r"(?i)((?:password|passwd|pwd|token)(?:=|%3D))[^&;\s'\"]+")


def chosen_uri(given: str | None) -> str | None:
    """The server or database that the user named, here or to MLflow. None: the run's own.

    Raises:
        InputError: If it is a web address that cannot be read, which errors would quote in part.
    """
    uri = given or os.environ.get(URI_VARIABLE) or None
    if uri and is_web(uri):
        try:
            urlsplit(uri).port  # noqa: B018
        except ValueError:
            raise InputError(
                f"{'--tracking-uri' if given else URI_VARIABLE} is no valid address. Write it as "
                "https://HOST:PORT, and give a login in MLFLOW_TRACKING_USERNAME and "
                "MLFLOW_TRACKING_PASSWORD."
            ) from None
    return uri


def own_database(folder: RunFolder) -> str:
    """The address of the SQLite database that MLflow uses when no server is named."""
    return sqlite_uri(folder.on_disk / DATABASE)


def sqlite_uri(path: os.PathLike[str]) -> str:
    """The address of an SQLite file."""
    return "sqlite:///" + str(path).replace("%", "%25").replace("?", "%3F")


def is_web(uri: str) -> bool:
    """Whether an address is a server's, whose pages a browser can open."""
    return uri.startswith(("http://", "https://"))


def without_login(uri: str) -> str:
    """A web address as it may be shown."""
    parts = urlsplit(uri)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"


def masked(text: str, uri: str | None) -> str:
    """Hide the password of an address wherever a message quotes it."""
    if login := _LOGIN.search(uri or ""):
        # Libraries disagree on which @ ends a password, so each of its pieces may be quoted alone.
        for piece in filter(None, (login[1], *login[1].split("@"))):
            text = text.replace(f"{piece}@", "***@")
    return _IN_A_QUERY.sub(r"\1***", text)
