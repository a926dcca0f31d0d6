"""Real Chromium against a live server: `log_in(firm.owner)`, then `page.goto("/deals/")`."""

import shutil

import pytest
from django.conf import settings
from django.test import Client
from playwright.sync_api import expect, sync_playwright

from tests.servers.programs import find_program

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
PATIENCE = 30_000  # milliseconds; only keeps a broken test from hanging


@pytest.fixture(scope="package")
def browser():
    """Playwright keeps an event loop running in this thread, which Django takes for async code.

    Both the loop and the exemption end with the package, so no other test meets either.
    """
    # The shell is the same engine without windows, and needs half the time to open a page.
    chromium = shutil.which("chromium-headless-shell") or find_program("chromium")
    expect.set_options(timeout=PATIENCE)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def browser_errors():
    """Console errors, CSP violations and uncaught exceptions. A test that expects one clears it."""
    errors = []
    yield errors
    assert not errors


@pytest.fixture
def site_url(live_server, transactional_db):
    return live_server.url


@pytest.fixture
def page(site_url, browser, browser_errors):
    def note(message):
        if message.type == "error":
            browser_errors.append(f"{message.text} ({message.location['url']})")

    with browser.new_context(base_url=site_url, locale="en-GB") as context:
        context.set_default_timeout(PATIENCE)
        context.on("console", note)
        context.on("weberror", lambda failure: browser_errors.append(str(failure.error)))
        yield context.new_page()


@pytest.fixture
def log_in(page, live_server):
    def log_in(user):
        client, name = Client(), settings.SESSION_COOKIE_NAME
        client.force_login(user)
        cookie = {"name": name, "value": client.cookies[name].value, "url": live_server.url}
        page.context.add_cookies([cookie])

    return log_in
