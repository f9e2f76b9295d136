import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

os.environ["SCIPY_ARRAY_API"] = "1"  # Without it, one of scikit-learn's checks skips.

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def unavailable(reason):
    """Skip on a user's machine, but fail in CI, where everything must be installed."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(autouse=True)
def seeded():
    """An estimator with no `random_state` draws from NumPy's global generator."""
    np.random.seed(0)  # noqa: NPY002


@pytest.fixture(scope="session")
def data():
    """The folder of public test files, which the project does not ship."""
    folder = os.environ.get("WHYSO_DATA")
    if not folder:
        # Other people's CI has no such folder; ours always sets the variable.
        pytest.skip("WHYSO_DATA does not name the folder of public test files")
    return Path(folder).resolve(strict=True)


@pytest.fixture(scope="session")
def chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    found = next(filter(None, map(shutil.which, names)), None)
    return found or unavailable("Chromium is not on the PATH")


@pytest.fixture(scope="module")
def browser(chromium):
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def page(browser):
    """A page whose `complaints` are what its console and its scripts have reported."""
    page = browser.new_page()
    page.complaints = []
    page.on(
        "console", lambda one: one.type in ("error", "warning") and page.complaints.append(one.text)
    )
    page.on("pageerror", lambda error: page.complaints.append(str(error)))
    page.on("dialog", lambda dialog: (page.complaints.append("a dialog"), dialog.dismiss()))
    yield page
    page.close()
