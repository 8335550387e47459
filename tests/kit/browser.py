"""A real browser, for the page."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
PHONE = {"width": 390, "height": 720}
POLL_MS = 5000
"""How often the page asks for the list of models."""

needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
expect.set_options(timeout=30_000)


@contextmanager
def chromium():
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@contextmanager
def phone(browser):
    """A page that must raise no error, fetch nothing abroad, gain no script and fit its width."""
    faults, own = [], ("http://127.0.0.1:", "data:", "blob:")

    def check_request(request):
        if not request.url.startswith(own):
            faults.append(request.url)

    def check_message(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    with browser.new_context(viewport=PHONE) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", check_request)
        page.on("console", check_message)
        yield page
        assert faults == []
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        page.set_viewport_size({"width": 360, "height": 740})  # a narrower phone
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.locator("script").count() == 1


def open_model(page, server, name):
    server.ask(f"/v1/models/{name}")  # so that it has seen a model that was trained just now
    page.goto(f"{server.url}/#{name}")
    expect(page.locator("#name")).to_have_text(name)
    return page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def draw(page, points, pad=0):
    """One stroke, through points that are given as shares of the pad's side."""
    box = page.locator("canvas").nth(pad).bounding_box()
    places = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in points]
    page.mouse.move(*places[0])
    page.mouse.down()
    for place in places[1:]:
        page.mouse.move(*place)
    page.mouse.up()


def rewrite(page, pattern, change):
    """Have `change` edit the server's JSON answers before the page reads them."""

    def handle(route):
        answer = route.fetch().json()
        change(answer)
        route.fulfill(json=answer)

    page.route(pattern, handle)


def hold(page, pattern):
    """Keep requests waiting, as a slow link does. Gives a list that gains each one's route."""
    routes = []
    page.route(pattern, lambda route: routes.append(route))
    return routes
