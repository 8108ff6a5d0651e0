"""A study: what is asked for, the trials that it takes, and the folder that records them."""
