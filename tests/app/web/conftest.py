from contextlib import ExitStack, contextmanager

import pytest
from starlette.testclient import TestClient

from tests.app.web.visitor import Visitor
from yahtzee_app.web.agents.roster import Roster
from yahtzee_app.web.hall import Hall
from yahtzee_app.web.http.server import application
from yahtzee_app.web.http.site import Site
from yahtzee_app.web.storage.database import Database
from yahtzee_app.web.storage.store import Store

SITE = Site(["http://127.0.0.1:8000/"], None, frozenset({"localhost"}))


@pytest.fixture
def serving(tmp_path):
    """The application in this process, on `tmp_path`. It gives a function that makes a new browser."""

    @contextmanager
    def serve(*agents, site=SITE, delay=0):
        with ExitStack() as stack:
            store = Store(stack.enter_context(Database(tmp_path)))
            hall = Hall(store, stack.enter_context(Roster(agents, "official", False)), delay)
            client = stack.enter_context(TestClient(application(hall, site), "http://127.0.0.1:8000"))
            yield lambda token=None: Visitor(client, token)

    return serve


@pytest.fixture
def browser(serving):
    with serving() as new:
        yield new
