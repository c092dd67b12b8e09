"""Opening a report in a browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers import write

_PROGRAMS = {"chromium": ("chromium", "chromium-browser", "google-chrome"), "firefox": ("firefox", "firefox-esr")}
# So that neither looks for updates, or anything else.
_QUIET_CHROMIUM = ["--disable-background-networking", "--disable-component-update"]
_QUIET_FIREFOX = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
}


@pytest.fixture(scope="module", params=_PROGRAMS)
def browser(request):
    if not (path := next(filter(None, map(shutil.which, _PROGRAMS[request.param])), None)):
        pytest.skip(f"it needs {request.param} on PATH")
    with sync_playwright() as playwright:
        if request.param == "chromium":
            running = playwright.chromium.launch(executable_path=path, args=_QUIET_CHROMIUM)
        else:
            running = playwright.firefox.launch(
                channel="moz-firefox", executable_path=path, firefox_user_prefs=_QUIET_FIREFOX
            )
        yield running
        running.close()


@pytest.fixture
def show(browser):
    """Opens a report, and fails the test if the page logs anything or asks for anything."""
    events, pages = [], []

    def open_page(content, view="", **options):
        page, address = browser.new_page(**options), write("report.html", content).resolve().as_uri()
        page.set_default_timeout(10_000)
        for kind in ("console", "pageerror", "dialog"):
            page.on(kind, lambda event: events.append(event))
        page.on("request", lambda request: request.url.startswith((address, "data:")) or events.append(request.url))
        page.goto(address + view)
        pages.append(page)
        return drawn(page) if options.get("java_script_enabled", True) else page

    yield open_page
    for page in pages:
        page.context.close()
    assert not events


def drawn(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")
    return page


def section(page, name):
    return page.locator(f"[id='at={name}']")


def choose(page, name, key, value):
    (page.locator("nav") if name == "nav" else section(page, name)).locator(f"[data-key={key}]:visible").select_option(
        value
    )
    drawn(page)


def chosen(page, key):
    return section(page, "items").locator(f"[data-key={key}]").input_value()


def follow(link):
    link.click()
    drawn(link.page)


def listed(page):
    return page.locator("article > h3 > bdi").all_inner_texts()


def all_listed(page):
    while page.locator("#more").is_visible():
        follow(page.locator("#more"))
    return listed(page)
