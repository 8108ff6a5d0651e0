"""Each benchmark times our code beside a peer in one run: `python -m benchmarks.NAME`."""
