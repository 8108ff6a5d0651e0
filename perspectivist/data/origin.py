"""Where a dataset's ratings came from, and what was left out on the way."""

from typing import Any, Self

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from perspectivist.records import Record


class Sample(Record):
    """The most texts and annotators that cleaning keeps."""

    texts: int
    annotators: int


class Origin(Record):
    """A dataset's name and provenance, which are shown wherever its results appear.

    Attributes:
        name: The dataset's name in every table.
        family: Datasets of one family share texts or annotators, and are resampled together.
        question: What the annotators were asked, as far as the file says.
        label_set: Where one answer may hold several labels, each is a yes/no dataset whose
            `question` is the label. This is then the name of them all together.
        partial: Why this copy is not the whole dataset, if it is not.
        simulated: Whether a program made the ratings up.
        in_catalogue: Whether it is a public dataset of ours, and not a user's file.
        positional: Whether the "annotators" are only positions in a row, such as the lowest, middle
            and highest rating of each text. Then nothing may be claimed about them as people.
        order_is_assumed: Whether the ratings are bare whole numbers that nobody called a scale.
        sample: Limits that cleaning applies. Only the paper's datasets have any.
        dropped: The number of rows left out, by reason.
        notes: Choices made in reading that the user should know of.
    """

    name: str
    family: str
    question: str = ""
    label_set: str = ""
    partial: str | None = None
    simulated: bool = False
    in_catalogue: bool = False
    positional: bool = False
    order_is_assumed: bool = False
    sample: Sample | None = None
    dropped: dict[str, int] = Field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @model_serializer(mode="wrap")
    def _dump(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        # A trial's id hashes these fields, and the ids of stored trials must hold.
        fields: dict[str, Any] = dump(self)
        for name in ("positional", "order_is_assumed", "label_set"):
            if not getattr(self, name):
                fields.pop(name, None)
        return fields

    @property
    def label(self) -> str:
        """The name, marked if the ratings are partial or simulated."""
        if self.simulated:
            return f"{self.name} (simulated)"
        return f"{self.name} (partial)" if self.partial else self.name

    @property
    def short_name(self) -> str:
        """The name, without the file's where that comes before a question's."""
        return self.name.removeprefix(f"{self.family}/")

    @property
    def losses(self) -> str:
        """A sentence on the rows that were left out, if any were."""
        dropped = ", ".join(f"{rows:,} ({reason})" for reason, rows in self.dropped.items())
        return dropped and f"Dropped {dropped}."

    def dropping(self, reason: str, rows: int) -> Self:
        """This origin with more rows counted as left out."""
        if not rows:
            return self
        dropped = self.dropped | {reason: self.dropped.get(reason, 0) + int(rows)}
        return self.model_copy(update={"dropped": dropped})

    def noting(self, note: str) -> Self:
        """This origin with one more note."""
        return self.model_copy(update={"notes": (*self.notes, note)})
