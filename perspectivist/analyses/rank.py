"""`rank`: a leaderboard of systems. It calls no model, and so has no trial."""

from perspectivist.data.categories import Categories
from perspectivist.data.ratings import Ratings
from perspectivist.measures.systems.sources import humans_and_judges
from perspectivist.readers.judges.vocabulary import sides_in
from perspectivist.readers.systems import Contests
from perspectivist.study.analysis import Analysis
from perspectivist.study.config import Settings
from perspectivist.topics.attributes import Attributes
from perspectivist.topics.screening import Screening
from perspectivist.topics.systems import Systems

# The covariance of K linked systems takes K² numbers and K³ steps.
MOST_SYSTEMS = 2000


class Rank(Analysis):
    """Rank systems by the humans, each judge, each faction and each group."""

    name = "rank"
    title = "Which system is best, and by whose judgement?"
    has_first_screen = True
    background = (Screening(),)

    def __init__(self, contests: Contests | None = None) -> None:
        self._systems = Systems()
        if contests:
            self.other_inputs = contests.digest()
            self._systems = Systems(contests.by_dataset, contests.notes)
        self.topics = (self._systems, *self.background, Attributes())

    def obstacle(self, ratings: Ratings, settings: Settings) -> str | None:
        sources = humans_and_judges(self._systems.contests[ratings.origin.name])
        humans = sources[0].outcomes
        if not humans.are_pairs and (sides_in(ratings.scale) or ratings.as_written.sides):
            return "Its answers compare two sides. Give --system twice, once for each."
        if isinstance(ratings.scale, Categories) and not sides_in(ratings.scale):
            order = "the first side, a tie, the second" if humans.are_pairs else "the worst first"
            return f"Its answers have no order. Give them to --labels: {order}."
        sizes = [
            max((len(systems) for systems, _, _ in source.outcomes.linked_sets()), default=0)
            for source in sources
        ]
        if sizes[0] < 2:
            return "The humans rated fewer than two systems. Check the column of --system."
        if max(sizes) > MOST_SYSTEMS:
            return (
                f"It links {max(sizes):,} systems, and at most {MOST_SYSTEMS:,} can be ranked "
                "together. Check that --system names the systems, and not their outputs."
            )
        return None
