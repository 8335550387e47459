"""The page, in a real browser."""

import json
import re
import subprocess

import pytest
from kit import hosting, samples
from kit.browser import chromium, expect, needs_chromium

from zoo.testing import serving

pytestmark = needs_chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, trained, server):
    """Open a model's page at a phone's width. It must raise no error and fetch nothing abroad."""
    page, faults = browser.new_page(viewport={"width": 360, "height": 740}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "request", lambda r: r.url.startswith((server.url, "data:", "blob:")) or faults.append(r)
    )

    def go(name):
        trained(name)
        server.ask(f"/v1/models/{name}")
        page.goto(f"{server.url}/#{name}")
        expect(page.locator("#name")).to_have_text(name)
        return page

    yield go
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("script").count() == 1 and faults == []
    page.close()


def test_a_dropped_photo_gets_its_label_as_text(visit):
    page, photo = visit("images"), list(samples.encoded(samples.shape("<script>", 99)))
    dropped = page.evaluate_handle(
        """bytes => {
            const data = new DataTransfer();
            data.items.add(new File([new Uint8Array(bytes)], "photo.png"));
            return data;
        }""",
        photo,
    )
    page.dispatch_event(".drop", "drop", {"dataTransfer": dropped})
    expect(page.locator(".verdict")).to_have_text("<script>")
    expect(page.locator("#versions")).to_contain_text("accuracy")


def test_a_text_is_sent_by_keyboard_and_the_curl_command_does_the_same(visit, tmp_path):
    page = visit("text")
    page.get_by_label("Text").fill("it's $(touch run) a refund")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".verdict")).to_have_text("billing")
    printed = subprocess.check_output(page.inner_text("#curl"), shell=True, cwd=tmp_path)
    assert json.loads(printed)["predictions"][0]["label"] == "billing"
    assert not (tmp_path / "run").exists()


def test_a_digit_is_drawn_by_pointer_or_by_keyboard(visit):
    page = visit("mnist")
    page.locator("canvas").scroll_into_view_if_needed()
    box = page.locator("canvas").bounding_box()
    page.mouse.move(box["x"] + 60, box["y"] + 50)
    page.mouse.down()
    for x, y in ((190, 50), (110, 220)):
        page.mouse.move(box["x"] + x, box["y"] + y)
    page.mouse.up()
    expect(page.locator(".verdict")).to_have_text("7")
    page.get_by_text("Clear").click()
    for _ in range(8):
        page.press("canvas", "Shift+ArrowUp")
    expect(page.locator(".verdict")).to_have_text("1")


def test_a_generator_samples_slides_and_interpolates(visit, tmp_path):
    page = visit("vae")
    pictures = page.locator("#answer img")
    expect(pictures).to_have_count(20)
    page.select_option("#endpoint", "decode")
    expect(pictures).to_have_count(1)
    first = pictures.get_attribute("src")
    page.press("input[type=range]", "End")
    expect(pictures).not_to_have_attribute("src", first)
    page.select_option("#endpoint", "interpolate")
    samples.shape("disc").save(tmp_path / "end.png")
    for chooser in page.locator("input[type=file]").all():
        chooser.set_input_files(tmp_path / "end.png")
    expect(pictures).to_have_count(10)


def test_a_row_has_a_field_for_each_column(visit):
    page = visit("regression")
    page.get_by_label("area").fill("100")
    page.get_by_label("age", exact=True).fill("10")
    page.keyboard.press("Enter")
    expect(page.locator(".verdict")).to_have_text("272000")


def test_a_table_has_a_form_with_choices_and_ranges(visit):
    page = visit("table")
    expect(page.get_by_label("Monthly fee")).to_have_attribute("placeholder", re.compile("mostly"))
    page.get_by_role("button", name="Fill in usual values").click()
    page.get_by_label("Plan").select_option("<b>Gold</b>")
    page.get_by_label("Note").fill("about refund")
    page.keyboard.press("Enter")
    expect(page.locator(".verdict")).to_have_text("yes")


def test_the_page_asks_for_the_key(browser, trained, tmp_path):
    samples.republish(trained("regression").version, tmp_path, "houses")
    with serving(tmp_path, "--workers", "1", environment={"ZOO_API_KEY": "s3cret"}) as server:
        page = browser.new_page()
        page.goto(server.url)
        page.fill("#key", "s3cret")
        page.keyboard.press("Enter")
        expect(page.locator("#name")).to_have_text("houses")
        assert "s3cret" not in page.inner_text("#curl")
        page.close()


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
