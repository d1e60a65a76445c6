"""Chromium as an owner's phone or laptop."""

from contextlib import contextmanager

from buddybird.api.cookies import TOKEN_COOKIE

PHONE, LAPTOP = {"width": 390, "height": 844}, {"width": 1280, "height": 800}


def expect(locator):
    """Playwright's, with patience for a busy machine. It is imported late, since it is optional."""
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    return expect(locator)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def choose_file(page, label, file):
    """Playwright would fill the input of a page that is not yet shown, which nobody can."""
    page.get_by_label(label).wait_for(state="attached")
    page.wait_for_load_state()
    page.get_by_label(label).set_input_files(file)


def log_in(browser_or_client, user, url=None):
    """Gives a browser's context at that URL, or Django's test client, the cookie that the login page would."""
    from buddybird.api.devices import issue_token

    token = issue_token(user, "A test")
    if url:
        browser_or_client.add_cookies([{"name": TOKEN_COOKIE, "value": token, "url": url}])
    else:
        browser_or_client.cookies[TOKEN_COOKIE] = token


@contextmanager
def watched_page(browser, url, **options):
    """A script's error, a breach of the Content-Security-Policy, or a request to another host fails the test."""
    faults = []
    context = browser.new_context(**{"base_url": url, "viewport": PHONE, "permissions": ["microphone"]} | options)
    context.on("weberror", lambda fault: faults.append(fault.error))
    context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    context.on("request", lambda request: request.url.startswith((url, "blob:", "data:")) or faults.append(request.url))
    try:
        yield context.new_page()
    finally:
        context.close()
    assert not faults
