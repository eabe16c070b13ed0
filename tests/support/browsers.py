import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright


def chromium():
    """For a module's fixture, and not the session's, since Playwright's event loop would run beside others."""
    path = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        expect.set_options(timeout=30_000)
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@contextmanager
def watched(browser, **options):
    """It fails the test if a script throws, breaks the content security policy, or asks another host for anything."""
    faults = []
    with browser.new_context(**options) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda it: "Content Security Policy" in it.text and faults.append(it.text))
        page.on("request", lambda it: urlsplit(it.url).hostname == "127.0.0.1" or faults.append(it.url))
        yield page
        assert (faults, page.evaluate("window.hacked")) == ([], None)


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()
