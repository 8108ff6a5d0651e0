"""TabFM's forward passes: how many members of its ensemble share one, and what they cost.

The figures follow from the network's shape. No run with the real weights has been timed.
"""

from dataclasses import dataclass, replace
from math import ceil

from perspectivist.algorithms.protocol import Cost
from perspectivist.algorithms.text import hub

PARAMETERS = 1_647_782_989
SHAPE = {
    **{"embed_dim": 256, "ff_factor": 4, "max_classes": 10, "is_classifier": False},
    **{"col_num_blocks": 3, "col_nhead": 4, "col_num_inds": 256},
    **{"row_num_blocks": 3, "row_nhead": 8, "row_num_cls": 8},
    **{"icl_num_blocks": 24, "icl_nhead": 8},
}
_WIDTH, _SUMMARY_ROWS, _SUMMARY_COLUMNS = (
    SHAPE[name] for name in ("embed_dim", "col_num_inds", "row_num_cls")
)
# The package's own limits.
_MOST_FEATURES, _ROWS_AT_ONCE, _COLUMNS_AT_ONCE = 500, 4096, 16

_CELLS_AT_ONCE = 2**18
_BYTES_PER_CELL, _BYTES_PER_CELL_AT_WORK, _BYTES_PER_ROW = 2.5e3, 8e3, 6e4
# The package fits a power transform to each feature on the CPU. Measured on one core of an EPYC.
_SECONDS_PER_FIT, _SECONDS_PER_FEATURE, _SECONDS_PER_CELL = 0.1, 9e-3, 6e-6


@dataclass(frozen=True)
class Table:
    """The shape of one regression: its context and queries together, and its ensemble's size."""

    rows: int
    features: int
    estimators: int

    @property
    def members_at_once(self) -> int:
        """How many members share a pass on a GPU. The package's default is one."""
        return min(max(_CELLS_AT_ONCE // (self.rows * self._columns), 1), self.estimators)

    @property
    def columns_at_once(self) -> int:
        """How many of their columns are embedded together, where the package takes 16."""
        return max(_CELLS_AT_ONCE // 2 // (self.rows + _SUMMARY_ROWS), _COLUMNS_AT_ONCE)

    @property
    def passes(self) -> int:
        return ceil(self.estimators / self.members_at_once)

    @property
    def flops(self) -> float:
        """The operations of one member."""
        rows, columns = self.rows, self._columns
        # Two stages embed the columns, and only the second sees the summary columns.
        embedded = 2 * columns - _SUMMARY_COLUMNS
        in_columns = 3 * _WIDTH**2 * embedded * (40 * rows + 32 * _SUMMARY_ROWS)
        in_rows = 6 * _WIDTH * rows * columns * (32 * _WIDTH + 4 * columns)
        between_rows = 4 * SHAPE["icl_num_blocks"] * _SUMMARY_COLUMNS * _WIDTH * rows**2
        return in_columns + in_rows + between_rows + 2 * PARAMETERS * rows

    @property
    def gpu_bytes(self) -> float:
        """The memory of one pass in bfloat16, without the weights."""
        rows, columns = self.members_at_once * self.rows, self._columns
        by_row = min(self.rows, _ROWS_AT_ONCE) * self.members_at_once * columns
        embedded = min(self.columns_at_once, self.members_at_once * columns)
        at_work = max(by_row, embedded * (self.rows + _SUMMARY_ROWS))
        cells = _BYTES_PER_CELL * rows * columns + _BYTES_PER_CELL_AT_WORK * at_work
        return cells + _BYTES_PER_ROW * rows

    def cost(self, fits: int, largest: "Table") -> Cost:
        """The cost of so many regressions of this shape, with the memory for the largest."""
        # A smaller table may fill a pass more fully.
        memory = 2 * PARAMETERS + max(self.gpu_bytes, largest.gpu_bytes)
        cost = hub.cost_of(fits * self.estimators * self.flops, memory, steps=fits * self.passes)
        each = _SECONDS_PER_FEATURE + _SECONDS_PER_CELL * self.rows
        host = fits * (_SECONDS_PER_FIT + each * self.features)
        return replace(cost, seconds=cost.seconds + host, gpu_seconds=cost.gpu_seconds + host)

    @property
    def _columns(self) -> int:
        return min(self.features, _MOST_FEATURES) + _SUMMARY_COLUMNS
