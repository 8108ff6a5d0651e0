"""The run folder: its manifest, shards, trials and lease."""
