"""The fixtures that every suite shares."""

import signal

import pytest
import trustme
from lab import BINARY, Lab, run

# A run that is told to stop must still end what it started.
signal.signal(signal.SIGTERM, signal.default_int_handler)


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
