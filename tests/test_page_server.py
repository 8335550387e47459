"""The page and its server: versions that change, the key, and failures on the way."""

import pytest
from kit.browser import chromium, expect, needs_chromium, open_model, phone, rewrite

pytestmark = needs_chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with phone(browser) as page:
        yield page


def test_metrics_are_written_as_people_say_them(page, server):
    figures = {
        "test_mse": (3178000000.2, "MSE", "3,178,000,000"),
        "test_mae": (37952.31, "off by", "37,952"),
        "test_r2": (0.8, "R²", "0.800"),
        "test_auc": (0.9265321, "AUC", "0.927"),
        "test_macro_f1": (0.71249, "macro F1", "0.712"),
        "test_log_loss": (0.0412345, "log loss", "0.0412"),
        "test_coverage": (0.8351, "coverage", "83.5%"),
        "test_sure_accuracy": (0.9, "sure accuracy", "90.0%"),
    }
    values, titles, cells = zip(*figures.values(), strict=True)

    def set_metrics(listing):
        for model in listing["models"]:
            model["versions"][0]["metrics"] = dict(zip(figures, values, strict=True))

    rewrite(page, "**/v1/models", set_metrics)
    open_model(page, server, "regression")
    expect(page.locator("[aria-current] small")).to_have_text("off by 37,952")
    assert page.locator("#versions th").all_inner_texts()[3:-1] == list(titles)
    assert page.locator("#versions td").all_inner_texts()[3:-1] == list(cells)
