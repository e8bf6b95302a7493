import pytest

from benchmarks.harness import SERVE, chromium, serving
from tests.browser.user import User


@pytest.fixture(scope="session")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def address():
    with serving(SERVE) as served:
        yield served


@pytest.fixture
def arrive(browser, address):
    """Opens a page in a new browser, or in another tab of a user's. Every visit must be clean and local."""
    users = []

    def open_page(path, at=address, beside=None):
        context = beside.page.context if beside else browser.new_context(viewport={"width": 1366, "height": 768})
        users.append(User(context.new_page(), at))
        users[-1].go(path)
        return users[-1]

    yield open_page
    for user in users:
        user.page.context.close()
    for user in users:
        assert user.console_errors == []
        assert [url for url in user.requests if not url.startswith((user.root, "blob:", "data:"))] == []
