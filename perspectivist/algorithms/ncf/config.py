"""The grid that NCF searches."""

from pydantic import Field, PositiveFloat, PositiveInt

from perspectivist.records import Record


class NCFConfig(Record):
    """The defaults are the paper's 24 runs, whose predictions are rounded."""

    widths: tuple[PositiveInt, ...] = Field((4, 8, 16, 32, 64, 128), min_length=1)
    rates: tuple[PositiveFloat, ...] = Field((1e-3, 5e-4, 1e-4, 5e-5), min_length=1)
    epochs: PositiveInt = 20
    batch: PositiveInt = 256
    rounded: bool = True
