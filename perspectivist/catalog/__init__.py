"""Public datasets: their declarations, and how their files are fetched and read."""
