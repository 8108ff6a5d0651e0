"""Bootstrap intervals over the texts, or over what the texts share."""

from perspectivist.measures.judges.bench import Bench
from perspectivist.readers.judges.clusters import FEWEST_CLUSTERS
from perspectivist.stats.bootstrap import ClusterBootstrap
from perspectivist.stats.seeds import generator

FEWEST_TEXTS = 10
_MOST_BUNDLES = 500


def bootstrap_of(bench: Bench, seed: int) -> ClusterBootstrap:
    """Draws of `Bench.unit`, for results that have a value for each rating."""
    is_clustered = bench.clusters is not None
    return ClusterBootstrap(
        bench.unit,
        generator(seed, "judges", "texts"),
        most_bundles=_MOST_BUNDLES,
        fewest_clusters=FEWEST_CLUSTERS if is_clustered else FEWEST_TEXTS,
        small_sample=is_clustered,
    )
