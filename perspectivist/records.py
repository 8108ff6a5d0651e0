"""The base of every validated value that is configured or stored."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """An immutable value that rejects unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
