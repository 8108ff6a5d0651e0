"""`judge`: may a model judge replace a rater, and whom does it serve?"""
