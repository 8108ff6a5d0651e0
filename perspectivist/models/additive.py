"""Ridge regression of ratings on a term for each text and one for each annotator."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from perspectivist.arrays import FloatArray
from perspectivist.data.keys import Keys

# In multiplications. Below this, the overhead of an iterative solver is most of its time.
_MOST_SOLVED_DIRECTLY = 2_000_000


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
        rated = sparse.csr_array((np.ones(len(targets)), (texts.codes, annotators.codes)))
        is_small = (texts.count + annotators.count) * annotators.count**2 <= _MOST_SOLVED_DIRECTLY
        self._rated = rated.toarray() if is_small else rated
        self._by_annotator = self._rated.T
        self._sizes = texts.sizes()[:, None], annotators.sizes()[:, None]
        residuals = (targets - self.mean).T
        self._sums = [np.column_stack([*map(each.sums, residuals)]) for each in (texts, annotators)]
        self.text, self.annotator = map(np.zeros_like, self._sums)

    def solve(self, text_strength: float, annotator_strength: float) -> None:
        """Eliminate the texts' terms, and solve for the annotators'."""
        rated, by_annotator = self._rated, self._by_annotator
        text_weight: FloatArray = np.add(self._sizes[0], text_strength)
        annotator_weight: FloatArray = np.add(self._sizes[1], annotator_strength)
        target = self._sums[1] - by_annotator @ (self._sums[0] / text_weight)
        if isinstance(rated, np.ndarray):
            system = np.diag(annotator_weight[:, 0]) - by_annotator @ (rated / text_weight)
            self.annotator = np.linalg.solve(system, target).astype(np.float64)
        else:
            self.annotator = self._by_gradients(text_weight, annotator_weight, target)
        self.text = (self._sums[0] - rated @ self.annotator) / text_weight

    def _by_gradients(
        self, text_weight: FloatArray, annotator_weight: FloatArray, target: FloatArray
    ) -> FloatArray:
        """The annotators' terms by conjugate gradients, from their present values."""
        shape = self.annotator.shape

        def operator(apply: Callable[[FloatArray], FloatArray]) -> LinearOperator:
            size = (self.annotator.size,) * 2
            return LinearOperator(size, lambda a: apply(a.reshape(shape)).ravel(), dtype=np.float64)

        def through_texts(offsets: FloatArray) -> FloatArray:
            return np.asarray(
                self._by_annotator @ (np.asarray(self._rated @ offsets) / text_weight)
            )

        system = operator(lambda a: annotator_weight * a - through_texts(a))
        jacobi = operator(lambda a: a / annotator_weight)
        found, unconverged = cg(system, target.ravel(), self.annotator.ravel(), M=jacobi, rtol=1e-8)
        if unconverged:
            raise ArithmeticError("The offsets did not converge. Use larger strengths.")
        return found.reshape(shape)
