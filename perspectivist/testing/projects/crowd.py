"""What every rater of a simulated panel would say of every text."""

from dataclasses import dataclass

import numpy as np

from perspectivist.arrays import BoolArray, FloatArray, IntArray

YES_NO, ORDERED, CATEGORIES = "yes/no", "ordered", "categories"
# The answers of each scale, as the simulated file spells them.
ANSWERS: dict[str, tuple[str, ...] | tuple[int, ...]] = {
    YES_NO: ("no", "yes"),
    ORDERED: (1, 2, 3, 4, 5),
    CATEGORIES: ("billing", "delivery", "quality", "refund"),
}

_CUTS = {YES_NO: (0.3,), ORDERED: (-1.3, -0.4, 0.4, 1.3)}
_OFFSET_SD, _NOISE_SD, _NOISE_SPREAD = 0.35, 0.6, 0.25
_SKILLS = (0.65, 0.9)
_HARD_SHARE, _SKILL_ON_HARD = 0.15, 0.6


@dataclass(frozen=True)
class Crowd:
    """Draws texts, and raters' answers to them as positions in `ANSWERS[scale]`.

    A text has a hidden value, or one for each category. Its right answer is the level in which the
    value lies, or the category whose value is highest.

    Attributes:
        target: With `panel`, a rater sees value + their own offset + noise, and reports that. With
            `truth`, they know the right answer as often as their skill says, and else they guess.
    """

    scale: str
    target: str
    rng: np.random.Generator

    @property
    def levels(self) -> int:
        """The number of possible answers."""
        return len(ANSWERS[self.scale])

    def texts(self, count: int, severity: FloatArray | float = 0.0, sd: float = 1.0) -> FloatArray:
        """Hidden values, a row for each text. `severity` moves them toward the last answer."""
        width = self.levels if self.scale == CATEGORIES else 1
        values = self.rng.normal(scale=sd, size=(count, width))
        values[:, -1] += severity
        return values

    def right_answers(self, values: FloatArray) -> IntArray:
        """The answer for each row of values, along the last axis."""
        if self.scale == CATEGORIES:
            highest: IntArray = values.argmax(axis=-1)
            return highest
        return np.digitize(values[..., 0], _CUTS[self.scale])

    def answers(self, values: FloatArray, raters: int, skill: float | None = None) -> IntArray:
        """The answers of new raters, of shape (texts, raters).

        Args:
            values: What `texts` returned.
            raters: How many they are.
            skill: From 0 to 1, where 0.8 is ordinary. By default it varies between them.
        """
        if self.target == "truth":
            return self._known_or_guessed(values, raters, skill)
        noise = _NOISE_SD * np.exp(self.rng.normal(scale=_NOISE_SPREAD, size=(raters, 1)))
        offsets = self.rng.normal(scale=_OFFSET_SD, size=(raters, values.shape[1]))
        if skill is not None:
            noise, offsets = noise * (1 - skill) / 0.2, offsets * min((1 - skill) / 0.2, 1)
        errors = noise * self.rng.normal(size=(len(values), *offsets.shape))
        return self.right_answers(values[:, None] + offsets + errors)

    def opposite(self, answers: IntArray) -> IntArray:
        """The answers on the scale turned round."""
        return self.levels - 1 - answers

    def _known_or_guessed(self, values: FloatArray, raters: int, skill: float | None) -> IntArray:
        rng, right = self.rng, self.right_answers(values)
        shape = len(values), raters
        skills = rng.uniform(*_SKILLS, raters) if skill is None else np.full(raters, skill)
        # People err on the same texts, and an expert hardly more there than elsewhere.
        is_hard = rng.random((len(values), 1)) < _HARD_SHARE
        knows = rng.random(shape) < np.where(is_hard, skills ** (1 / _SKILL_ON_HARD**2), skills)
        if self.scale == ORDERED:
            slips = rng.choice([-2, -1, 0, 1, 2], shape, p=[0.08, 0.32, 0.2, 0.32, 0.08])
            guesses = (right[:, None] + slips).clip(0, self.levels - 1)
        else:
            # A guess follows how common each answer is, but overrates the rare ones.
            usual = np.bincount(right, minlength=self.levels) ** 0.75 + 1
            guesses = rng.choice(self.levels, shape, p=usual / usual.sum())
        return np.where(knows, right[:, None], guesses)

    def deal(self, texts: int, raters: int, per_text: int | IntArray) -> BoolArray:
        """Give each text to some raters at random: a mask of shape (texts, raters)."""
        places = self.rng.random((texts, raters)).argsort(axis=1)
        dealt: BoolArray = places < np.reshape(per_text, (-1, 1))
        return dealt
