import pytest

from ray_jobs.local import local_ray


@pytest.fixture(scope="package")
def cluster():
    """One Ray for all these tests, with a GPU that is only declared. An executor joins it."""
    with local_ray(cpus=2, gpus=1):
        yield
