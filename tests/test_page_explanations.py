"""What the page says beside a verdict: whether it is sure, and why."""

import pytest
from kit.browser import (
    chromium,
    expect,
    needs_chromium,
    open_model,
    phone,
    press,
    rewrite,
)

pytestmark = needs_chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with phone(browser) as page:
        yield page


@pytest.fixture
def visit(page, trained, server):
    def go(name):
        trained(name)
        return open_model(page, server, name)

    return go


def ask_text(page, text):
    page.get_by_label("Text").fill(text)
    press(page, "Predict")
    expect(page.locator(".verdict")).to_be_visible()


def test_a_verdict_says_whether_it_is_sure_only_if_the_model_does(visit):
    page = visit("text")
    ask_text(page, "a refund")
    expect(page.locator(".headline")).to_have_text("billing")
    rewrite(page, "**/predict/**", lambda answer: answer["predictions"][0].update(sure=True))
    ask_text(page, "a refund")
    expect(page.locator(".headline .badge")).to_have_text("sure")
    rewrite(page, "**/predict/**", lambda answer: answer["predictions"][0].update(sure=False))
    ask_text(page, "a refund")
    expect(page.locator(".headline .badge")).to_have_text("not sure")
