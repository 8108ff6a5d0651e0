"""Where the stages of a study run on Ray, and how MLflow tracks them."""

from ray_jobs.executor import RayExecutor

__all__ = ["RayExecutor"]
