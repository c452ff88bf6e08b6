"""Opening a report in headless Chromium."""

import contextlib
import shutil

import pytest
from playwright.sync_api import sync_playwright

_OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-quic", "--no-proxy-server"]


@contextlib.contextmanager
def report_of(out):
    """The page. It must log no error, open no dialog, request nothing, and fit a phone's width."""
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not on PATH")
    address, faults = (out / "report.html").as_uri(), []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=_OFFLINE) as browser:
        page = browser.new_page(viewport={"width": 360, "height": 700})
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url == address or faults.append(request.url))
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        yield page
    assert not faults


def shown_in(out):
    with report_of(out) as page:
        return " ".join(page.inner_text("body").split())
