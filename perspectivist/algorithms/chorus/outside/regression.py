"""Ridge regressions whose penalty, and weighting of the columns, are chosen by leaving one out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from perspectivist.algorithms.chorus.ridge import Single
from perspectivist.arrays import BoolArray, FloatArray, IntArray

# For columns whose variances add up to 1. The last leaves nothing of any coefficient.
_PENALTIES = np.r_[np.geomspace(0.003, 1000, 18), np.inf]
# In standard errors of a paired difference between held-out losses. Another weighting must win
# by far: it was partly chosen on these rows, and the plain one holds best on other kinds of text.
_FAR_BETTER, _CLEARLY_BETTER, _AS_GOOD = 2.5, 2.0, 0.25
_FEWEST_ROWS = 3
_BY_CHANCE, _MUTED = 0.01, 0.1


@dataclass(frozen=True, eq=False)
class RidgeFit:
    """A regression for each group of rows.

    Attributes:
        coefficients: Of shape (groups, columns, targets).
        held_out: Each row's prediction from the other rows of its group: (rows, targets).
    """

    coefficients: Single
    held_out: FloatArray


@dataclass(frozen=True, eq=False)
class Problem:
    """Rows to regress, in groups that each get coefficients of their own.

    Attributes:
        design: The centred features of each text.
        text: The text of each row.
        targets: Of shape (rows, targets), centred.
        roots: The root of each row's weight.
        groups: The rows of each group.
    """

    design: Single
    text: IntArray
    targets: FloatArray
    roots: FloatArray
    groups: Sequence[IntArray]

    def solve(self, is_detail: BoolArray) -> RidgeFit | None:
        """The most shrunken fit that is as good as the best; None if none clearly beats zero.

        With X = U S Vᵀ and f = s² / (s² + λ), the fitted values are U diag(f) Uᵀ y and a row's
        leverage is h = Σ f u². Left out, its residual is (y − fitted) / (1 − h).
        """
        chosen: tuple[FloatArray, FloatArray] | None = None
        for weights in self._weightings(is_detail):
            losses = self._losses(weights)
            if chosen is None or _lead(_best(losses), _best(chosen[1])) > _FAR_BETTER:
                chosen = weights, losses
        if chosen is None:
            return None
        weights, losses = chosen
        best = _best(losses)
        # A bold fit gains most but least surely, so any penalty may show that there is a gain.
        if max(_lead(each, losses[-1]) for each in losses[:-1]) < _CLEARLY_BETTER:
            return None
        as_good = [at for at, each in enumerate(losses[:-1]) if _lead(best, each) < _AS_GOOD]
        return self._fit(weights, _PENALTIES[as_good[-1]])

    def _weightings(self, is_detail: BoolArray) -> Iterator[FloatArray]:
        """Weights for the columns, the plainest first. Each makes their variances add up to 1.

        They are: without the details; the same, standardised; all; and those that tell most.
        """
        variances = self.design.var(axis=0, dtype=np.float64)
        plain = np.where(is_detail, 0.0, 1.0)
        weightings = [plain, plain / np.sqrt(variances + 1e-12), np.ones(len(plain))]
        is_telling = self._telling_columns()
        if is_telling.any():
            # Otherwise a few good columns would be shrunk as hard as many useless ones.
            weightings.append(np.where(is_telling, 1.0, _MUTED * plain))
        seen: list[FloatArray] = []
        for weights in weightings:
            total = weights**2 @ variances
            if total > 0:
                weights = weights / np.sqrt(total)
                if not any(np.allclose(weights, other) for other in seen):
                    seen.append(weights)
                    yield weights

    def _telling_columns(self) -> BoolArray:
        """Mask of the columns that go with a target beyond chance, by Bonferroni's bound.

        In each group, z = Σ x y / √Σ (x y)². The z² add up to a χ² under chance, whose cube root is
        close to normal (Wilson and Hilferty 1931).
        """
        squares = np.zeros((self.design.shape[1], self.targets.shape[1]))
        count = 0
        for rows in self._large_groups():
            columns = self.design[self.text[rows]] * self.roots[rows, None] ** 2
            targets = self.targets[rows]
            squares += (columns.T @ targets) ** 2 / ((columns**2).T @ targets**2 + 1e-12)
            count += 1
        spread = 2 / (9 * max(count, 1))
        z = (np.cbrt(squares / max(count, 1)) - 1 + spread) / np.sqrt(spread)
        is_telling: BoolArray = z.max(axis=1) > -ndtri(_BY_CHANCE / z.size)
        return is_telling

    def _large_groups(self) -> Iterator[IntArray]:
        return (rows for rows in self.groups if len(rows) >= _FEWEST_ROWS)

    def _decomposed(self, rows: IntArray, weights: FloatArray) -> Sequence[FloatArray]:
        """U, S and Vᵀ of a group's weighted rows, without the columns of weight 0."""
        used = weights > 0
        columns = self.design[self.text[rows]][:, used] * weights[used]
        return np.linalg.svd(columns * self.roots[rows, None], full_matrices=False)

    def _losses(self, weights: FloatArray) -> FloatArray:
        """Each row's weighted squared error when it is left out, of shape (penalties, rows)."""
        targets = self.targets * self.roots[:, None]
        losses = np.tile(np.sum(targets**2, axis=1), (len(_PENALTIES), 1))
        for rows in self._large_groups():
            left, values, _ = self._decomposed(rows, weights)
            kept = values**2 / (values**2 + _PENALTIES[:, None])
            errors = np.zeros((len(_PENALTIES), len(rows)))
            for target in targets[rows].T:
                errors += (target - (kept * (target @ left)) @ left.T) ** 2
            losses[:, rows] = errors / (1 - kept @ (left**2).T) ** 2
        return losses

    def _fit(self, weights: FloatArray, penalty: float) -> RidgeFit:
        shape = len(self.groups), len(weights), self.targets.shape[1]
        coefficients, held_out = np.zeros(shape, np.float32), np.zeros_like(self.targets)
        used = weights > 0
        for group, rows in enumerate(self.groups):
            if len(rows) < _FEWEST_ROWS:
                continue
            left, values, right = self._decomposed(rows, weights)
            roots, kept = self.roots[rows, None], values**2 / (values**2 + penalty)
            targets = self.targets[rows] * roots
            along = left.T @ targets
            slopes = right.T @ (along * (values / (values**2 + penalty))[:, None])
            coefficients[group, used] = weights[used, None] * slopes
            residuals = (targets - left @ (kept[:, None] * along)) / (1 - left**2 @ kept)[:, None]
            held_out[rows] = (targets - residuals) / roots
        return RidgeFit(coefficients, held_out)


def _best(losses: FloatArray) -> FloatArray:
    best: FloatArray = losses[losses.sum(axis=1).argmin()]
    return best


def _lead(losses: FloatArray, others: FloatArray) -> float:
    """By how many standard errors these losses are below the others, on the same rows."""
    gains = others - losses
    return float(gains.sum() / (gains.std() * np.sqrt(len(gains)) + 1e-12))
