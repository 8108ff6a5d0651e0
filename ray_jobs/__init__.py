"""Running a study's stages on Ray, and tracking them in MLflow."""

from ray_jobs.executor import RayExecutor

__all__ = ["RayExecutor"]
