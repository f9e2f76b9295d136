import pytest
from serving import running

from whyso.app.lab.site import lab_app


@pytest.fixture(scope="module")
def lab():
    with running(lab_app(None)) as client:
        yield client


@pytest.fixture(autouse=True)
def patient():
    """A first run compiles the engines."""
    from playwright.sync_api import expect

    expect.set_options(timeout=90_000)
