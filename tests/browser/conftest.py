"""Signing in to the live test server."""

import pytest

from tests.support.people import PASSWORD, the


def sign_in(page, address, username):
    page.goto(f"{address}/login/")
    page.get_by_label("User name").fill(username)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("heading", name="Your work").wait_for()
    return page


@pytest.fixture
def open_as(live_server, new_page):
    """`open_as("reviewer", path)` gives a tab at that path, signed in as the person with that role."""

    def open_page(role, path, **options):
        page = sign_in(new_page(base_url=live_server.url, **options), live_server.url, the(role).username)
        page.goto(path)
        return page

    return open_page
