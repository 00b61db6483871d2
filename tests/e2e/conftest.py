import pytest
import trustme
from lab import BINARY, Lab, run


@pytest.fixture
def lab(tmp_path):
    with Lab(tmp_path) as lab:
        yield lab


@pytest.fixture
def authority():
    return trustme.CA()


@pytest.fixture(scope="session", autouse=True)
def prepared_models():
    """Fills the folder that the node offers as the claim named `prepared`."""
    run(BINARY, "models", "pull", "--profile=tiny")
