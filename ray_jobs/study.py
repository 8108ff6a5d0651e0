"""The entry point for `ray job submit`: `python -m ray_jobs.study …` is `perspectivist run …`."""

import sys

from perspectivist.cli import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])
