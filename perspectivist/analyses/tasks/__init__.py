"""`tasks`: what an outside model may see of a run's ratings, and what it is asked."""
