import pytest

from ray_jobs.local import local_ray


@pytest.fixture(scope="package")
def cluster():
    """One Ray with two CPUs for all these tests. An executor uses the Ray that is running."""
    with local_ray(cpus=2):
        yield
