"""`next`: the ratings to buy next. It needs no run folder."""
