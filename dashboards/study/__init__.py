"""The sections of the main job's report."""
