"""A real browser on the real web server. A file's tests share the browser, and each has a profile of its own."""

import shutil
from functools import cache

import pytest
from django.conf import settings
from django.test import Client

WHOLE_BROWSERS = ("chromium", "chromium-browser")


@pytest.fixture(scope="module")
def launch_chromium():
    """Gives a browser with these command-line flags.

    A page costs a third as much in the headless shell, which grants no wake lock or notification. Those need `whole`.
    Until the file ends, Playwright keeps an event loop in this thread, so `asyncio.run` needs another.
    """
    api = pytest.importorskip("playwright.sync_api")

    @cache
    def launch(*flags, whole=False):
        names = WHOLE_BROWSERS if whole else ("chromium-headless-shell", *WHOLE_BROWSERS)
        if not (path := next(filter(None, map(shutil.which, names)), None)):
            pytest.skip("Chromium is not on the PATH.")
        return playwright.chromium.launch(executable_path=path, args=flags)

    with pytest.MonkeyPatch.context() as patch, api.sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Django takes that loop for asynchronous code.
        yield launch


@pytest.fixture
def chromium(launch_chromium):
    return launch_chromium()


@pytest.fixture
def open_page(web_url, chromium):
    """A page, logged in to the admin as the user if there is one. `options` go to Playwright's `new_context`.

    A script's error, or a request to another host, fails the test.
    """
    faults, contexts = [], []

    def note_foreign(request):
        if not request.url.startswith((web_url, "data:", "blob:")):
            faults.append(request.url)

    def open_as(user=None, locale="en", width=1280, height=800, browser=chromium, **options):
        viewport = {"width": width, "height": height}
        context = browser.new_context(base_url=web_url, locale=locale, viewport=viewport, **options)
        contexts.append(context)
        if user:
            client = Client()
            client.force_login(user)
            session = client.cookies[settings.SESSION_COOKIE_NAME]
            context.add_cookies([{"name": session.key, "value": session.value, "url": web_url}])
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", note_foreign)
        return page

    yield open_as
    for context in contexts:
        context.close()
    assert not faults
