"""The page and its server: versions that change, the key, and failures on the way."""

import json
import re

import pytest
from kit import eventually, hosting, samples
from kit.browser import POLL_MS, expect, needs_chromium, open_model, press, rewrite

import zoo
from zoo.testing import serving

pytestmark = needs_chromium


@pytest.fixture
def registry(trained, tmp_path):
    """Two versions of `houses`."""
    for _ in range(2):
        samples.republish(trained("regression").version, tmp_path / "models", "houses")
    return zoo.Registry(tmp_path / "models")


def predict(page):
    page.get_by_label("area").fill("100")
    page.get_by_label("age", exact=True).fill("10")
    page.keyboard.press("Enter")


def expect_price(page):
    expect(page.locator(".verdict")).to_have_text("272,000")


def test_another_version_answers_the_same_input(page, registry):
    with serving(registry.root, "--workers", "1") as server:
        predict(open_model(page, server, "houses"))
        expect_price(page)
        with page.expect_response("**/predict/houses@1") as answered:
            page.select_option("#version", "1")
        assert answered.value.json()["predictions"][0]["value"] == pytest.approx(272_000, abs=5)
        expect(page.get_by_label("area")).to_have_value("100")


def test_an_open_page_follows_a_canary_a_promotion_and_a_rollback(page, registry):
    def expect_versions(labels, selected):
        def has_caught_up():
            page.clock.fast_forward(POLL_MS)
            return page.locator("#version option").all_inner_texts() == labels

        eventually(has_caught_up, 20)
        expect(page.locator("#version")).to_have_value(selected)

    page.clock.install()
    with serving(registry.root, "--workers", "1") as server:
        open_model(page, server, "houses").get_by_label("area").fill("100")
        expect_versions(["2 · default", "1"], "2")
        registry.promote("houses@1")
        registry.promote("houses@2", share=0.1)
        expect_versions(["2 · canary 10%", "1 · production 90%"], "1")
        registry.promote("houses@2")
        expect_versions(["2 · production", "1"], "2")
        expect(page.get_by_label("area")).to_be_focused()
        page.select_option("#version", "2")
        registry.roll_back("houses")
        expect_versions(["2 · held back", "1 · production"], "2")
        expect(page.locator("#warning")).to_contain_text("held back: it was rolled back")
        expect(page.locator("#versions")).to_contain_text("it was rolled back")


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
    assert page.locator("#versions th").all_inner_texts()[2:-1] == list(titles)
    assert page.locator("#versions td").all_inner_texts()[2:-1] == list(cells)


def test_a_server_that_has_stopped_is_reported(page, registry):
    page.clock.install()
    with serving(registry.root, "--workers", "1") as server:
        open_model(page, server, "houses")
    predict(page)
    expect(page.locator("#answer")).to_contain_text("The server cannot be reached")
    page.clock.fast_forward(POLL_MS)
    expect(page.locator("#trouble")).to_contain_text("The server cannot be reached")


def bad_gateway(route):
    route.fulfill(status=502, content_type="text/html", body="<h1>Bad Gateway</h1>")


def test_a_proxy_s_error_is_reported_and_can_be_tried_again(page, server):
    page.route("**/predict/**", bad_gateway, times=1)
    predict(open_model(page, server, "regression"))
    expect(page.get_by_role("alert")).to_have_text(re.compile("proxy.*HTTP 502"))
    press(page, "Try again")
    expect_price(page)


@pytest.fixture(scope="module")
def locked(trained, tmp_path_factory):
    """A server whose key is `s3cret`."""
    folder = tmp_path_factory.mktemp("locked")
    samples.republish(trained("regression").version, folder, "houses")
    with serving(folder, "--workers", "1", environment={"ZOO_API_KEY": "s3cret"}) as server:
        yield server


def enter_key(page, key):
    page.fill("#key", key)
    page.keyboard.press("Enter")


def test_the_page_asks_for_the_key_and_blames_it_only_when_it_is_wrong(page, locked):
    page.goto(locked.url)
    enter_key(page, "wrong ✗")
    expect(page.locator("#trouble")).to_have_text("That is not the key.")
    page.route("**/v1/models", bad_gateway, times=1)
    enter_key(page, "s3cret")
    expect(page.locator("#trouble")).to_contain_text("HTTP 502")
    enter_key(page, "s3cret")
    expect(page.locator("#curl")).to_contain_text("$ZOO_API_KEY")
    expect(page.locator("#trouble")).to_be_empty()
    assert "s3cret" not in page.inner_text("#curl")


def test_an_input_that_was_refused_is_sent_again_with_the_key(page, locked):
    listing = locked.ask("/v1/models", headers={"X-API-Key": "s3cret"}).json
    page.route("**/v1/models", lambda route: route.fulfill(json=listing), times=1)
    page.goto(locked.url)  # as if the server had no key until now
    predict(page)
    expect(page.locator("#answer")).to_contain_text("API key")
    enter_key(page, "s3cret")
    expect_price(page)


def test_the_openapi_link_leads_to_the_document_after_unlocking(page, locked):
    page.goto(locked.url)
    enter_key(page, "s3cret")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="OpenAPI").click()
    assert "/predict/houses" in json.loads(opened.value.inner_text("pre"))["paths"]


CALL = """async ([url, key]) => {
    const headers = {Authorization: `Bearer ${key}`, "Content-Type": "application/json"};
    try {
        const reply = await fetch(url, {method: "POST", headers, body: '{"inputs": [[100, 10]]}'});
        return [reply.status, reply.headers.get("X-Model-Version")];
    } catch {
        return "blocked";
    }
}"""


def test_a_page_of_an_allowed_origin_can_call_and_another_cannot(browser, trained, tmp_path):
    samples.republish(trained("regression").version, tmp_path / "models", "houses")
    (tmp_path / "index.html").write_text("<title>Shop</title>")
    with (
        hosting(tmp_path) as allowed,
        hosting(tmp_path) as other,
        serving(
            tmp_path / "models", "--allow-origin", allowed, environment={"ZOO_API_KEY": "k"}
        ) as server,
        browser.new_page() as page,
    ):
        results = []
        for site, key in ((allowed, "k"), (allowed, "wrong"), (other, "k")):
            page.goto(site)
            results.append(page.evaluate(CALL, [f"{server.url}/predict/houses", key]))
    assert results == [[200, "houses@1"], [401, None], "blocked"]
