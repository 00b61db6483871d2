"""The fixtures that every suite shares."""

import signal

import pytest
import story
import trustme
from delivery import Gateway, start_model
from lab import BINARY, Lab, run
from mock_github import GitHub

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


@pytest.fixture
def start(lab):
    """Gives the function that starts a stand-in, a gateway and a model. A stand-in's complaints fail the test."""
    forges = []

    def start(kind=GitHub, files=story.BASE, **settings):
        forges.append(forge := kind(lab, files))
        model, url = start_model(lab)
        gateway = Gateway(lab, url, **forge.settings | settings)
        forge.gateway = gateway.url
        return forge, gateway, model

    yield start
    for forge in forges:
        assert forge.complaints == []
        if description := getattr(forge, "description", None):
            print(f"\nvalid: {sorted(description.checked)}\nnot described: {sorted(description.unknown)}")
