"""Ridge regression of ratings on a term for each text and one for each annotator."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from perspectivist.arrays import FloatArray
from perspectivist.data.keys import Keys


class AdditiveFit:
    """Minimises Σ (target − mean − t − a)² + text_strength Σ t² + annotator_strength Σ a².

    Attributes:
        mean: The mean of each column of the targets.
        text: t, of shape (texts, columns), once solved.
        annotator: a, of shape (annotators, columns), likewise.
    """

    def __init__(self, texts: Keys, annotators: Keys, targets: FloatArray) -> None:
        """`targets` has a row for each rating."""
        self.mean = targets.mean(axis=0)
        self._rated = sparse.csr_array((np.ones(len(targets)), (texts.codes, annotators.codes)))
        self._sizes = texts.sizes()[:, None], annotators.sizes()[:, None]
        residuals = (targets - self.mean).T
        self._sums = [np.column_stack([*map(each.sums, residuals)]) for each in (texts, annotators)]
        self.text, self.annotator = map(np.zeros_like, self._sums)

    def solve(self, text_strength: float, annotator_strength: float) -> None:
        """Eliminate the texts' terms, and find the annotators' by conjugate gradients."""
        rated, by_annotator, shape = self._rated, self._rated.T, self.annotator.shape
        text_weight = self._sizes[0] + text_strength
        annotator_weight = self._sizes[1] + annotator_strength

        def operator(apply: Callable[[FloatArray], FloatArray]) -> LinearOperator:
            size = (self.annotator.size,) * 2
            return LinearOperator(size, lambda a: apply(a.reshape(shape)).ravel(), dtype=np.float64)

        def through_texts(offsets: FloatArray) -> FloatArray:
            return np.asarray(by_annotator @ (np.asarray(rated @ offsets) / text_weight))

        system = operator(lambda a: annotator_weight * a - through_texts(a))
        jacobi = operator(lambda a: a / annotator_weight)
        target = self._sums[1] - by_annotator @ (self._sums[0] / text_weight)
        found, unconverged = cg(system, target.ravel(), self.annotator.ravel(), M=jacobi, rtol=1e-8)
        if unconverged:
            raise ArithmeticError("The offsets did not converge. Use larger strengths.")
        self.annotator = found.reshape(shape)
        self.text = (self._sums[0] - rated @ self.annotator) / text_weight
