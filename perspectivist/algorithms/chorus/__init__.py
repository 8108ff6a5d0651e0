"""Our own model: a panel of annotators, their tastes, and a learnt correction."""
