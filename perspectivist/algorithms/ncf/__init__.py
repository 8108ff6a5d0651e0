"""Neural collaborative filtering: the search, the network and its optimiser."""
