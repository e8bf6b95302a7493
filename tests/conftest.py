import pytest
from hypothesis import HealthCheck, settings

from benchmarks.harness import PUBLIC_DATA, ROOT

REFERENCE = ROOT / "tests" / "reference"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def aced():
    """The folder of the ACED assessment (Shute, Hansen and Almond), which is not ours to ship."""
    folder = PUBLIC_DATA / "aced"
    if not folder.is_dir():
        pytest.skip("the ACED files are absent: set THETALAB_PUBLIC_DATA to the folder that holds aced/")
    return folder
