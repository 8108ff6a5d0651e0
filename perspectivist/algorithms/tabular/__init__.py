"""In-context regression on other annotators' ratings: TabFM, or a scikit-learn regressor."""
