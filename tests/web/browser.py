"""Fixtures that drive a real browser."""

import re
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import Locator, expect, sync_playwright

PATIENCE_MS = 30_000
# Chromium would start a GPU process, and for each context two more for an address bar that nobody sees.
LEAN = [
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess",
]
# Without a display, Firefox would tell pages that it has no mouse.
WITH_A_MOUSE = {"ui.primaryPointerCapabilities": 6, "ui.allPointerCapabilities": 6}


# Playwright keeps an event loop running in this thread, so it must be gone before other modules' tests.
@pytest.fixture(scope="module")
def browser():
    with launched("chromium") as running:
        yield running


@contextmanager
def launched(name):
    with sync_playwright() as playwright:
        yield launch(playwright, name)


def launch(playwright, name):
    path = shutil.which(name)
    if not path:
        pytest.skip(f"{name} is not installed")
    expect.set_options(timeout=PATIENCE_MS)
    if name == "firefox":
        # This channel speaks WebDriver BiDi to a Firefox that was not patched for Playwright.
        return playwright.firefox.launch(
            channel="moz-firefox", executable_path=path, firefox_user_prefs=WITH_A_MOUSE
        )
    return playwright.chromium.launch(executable_path=path, args=LEAN)


@pytest.fixture
def open_page(browser, monkeypatch):
    """Opens an address in a context of its own. An uncaught error or a blocked resource fails the test."""
    contexts, problems = [], []
    if browser.browser_type.name == "firefox":
        # Playwright's taps do nothing there.
        monkeypatch.setattr(Locator, "tap", Locator.click)

    def note_violation(message):
        if "Content Security Policy" in message.text:
            problems.append(message.text)

    def note_error(report):
        # Firefox also reports here each request that was given up or could not connect.
        if not re.search("Failed to read data from|connection to .*ws://", report.error.stack):
            problems.append(report.error.stack)

    def open_page(url, **options):
        context = browser.new_context(**{"reduced_motion": "reduce"} | options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", note_error)
        context.on("console", note_violation)
        page = context.new_page()
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not problems, problems
