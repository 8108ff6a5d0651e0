"""What our own Parquet files say about themselves, so that they read back as they were written."""

from collections.abc import Mapping
from typing import Self

from pydantic import ConfigDict, Field, ValidationError

from perspectivist.data.scale import Scale
from perspectivist.readers.options import ReadOptions
from perspectivist.records import Record

KEY = "perspectivist-ratings"


class Stamp(Record):
    """Empty for a file that we did not write.

    Attributes:
        roles: Which of the columns `item` and `question` it has.
        scales: The scale of each question.
        partial: Why it is not the whole dataset.
        simulated: Whether a program made the ratings up.
    """

    model_config = ConfigDict(extra="ignore")

    roles: tuple[str, ...] = ()
    scales: dict[str, tuple[float, float]] = Field(default_factory=dict)
    partial: str | None = None
    simulated: bool = False

    @classmethod
    def of(cls, metadata: Mapping[bytes, bytes]) -> Self:
        try:
            return cls.model_validate_json(metadata.get(KEY.encode(), b"{}"))
        except ValidationError:
            return cls()

    def completing(self, options: ReadOptions) -> ReadOptions:
        """The options, with what the file knows in place of those that were not given."""
        known: dict[str, object] = {
            role: role for role in ("item", "question") if role in self.roles
        }
        if self.scales and not (options.labels or options.rating):
            lows, highs = zip(*self.scales.values(), strict=True)
            known["scale"] = min(lows), max(highs)
        return options.model_copy(
            update={k: v for k, v in known.items() if not getattr(options, k)}
        )

    def scale_of(self, question: str, found: Scale) -> Scale:
        """A question's own scale, unless the user stated another."""
        widest = self.completing(ReadOptions()).scale
        is_ours = question in self.scales and widest == (found.low, found.high)
        return Scale(*self.scales[question]) if is_ours else found
