import pytest
from hypothesis import HealthCheck, settings

from benchmarks.harness import PUBLIC_DATA, ROOT

REFERENCE = ROOT / "tests" / "reference"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    report_multiple_bugs=False,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def public(name):
    """Other people's files, which are not ours to ship."""
    if not (PUBLIC_DATA / name).is_dir():
        pytest.skip(f"the public data are absent: set THETALAB_PUBLIC_DATA to the folder that holds {name}/")
    return PUBLIC_DATA / name


@pytest.fixture(scope="session")
def aced():
    """The folder of the ACED assessment (Shute, Hansen and Almond)."""
    return public("aced")
