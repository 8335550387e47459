"""The page's widgets, in a real browser."""

import json
import re
import subprocess

import pytest
from kit import samples
from kit.browser import (
    draw,
    expect,
    hold,
    needs_chromium,
    press,
    rewrite,
)

SEVEN, ONE = [(0.23, 0.2), (0.74, 0.2), (0.43, 0.86)], [(0.5, 0.15), (0.5, 0.85)]

pytestmark = needs_chromium


def photo(label):
    content = samples.encoded(samples.shape(label, 99))
    return {"name": f"{label}.png", "mimeType": "image/png", "buffer": content}


def drop(page, photos):
    dropped = page.evaluate_handle(
        """files => {
            const data = new DataTransfer();
            for (const [name, bytes] of files)
                data.items.add(new File([new Uint8Array(bytes)], name));
            return data;
        }""",
        [[each["name"], list(each["buffer"])] for each in photos],
    )
    page.dispatch_event(".drop", "drop", {"dataTransfer": dropped})


def choose(page, photos):
    page.set_input_files("input[type=file]", photos)


def run_curl(page, folder):
    printed = subprocess.check_output(page.inner_text("#curl"), shell=True, cwd=folder)
    return json.loads(printed)


@pytest.mark.parametrize("give", [drop, choose])
def test_each_photo_gets_its_label_as_text_beside_its_thumbnail(visit, give):
    page, labels = visit("images"), list(samples.SHAPES)
    give(page, [photo(label) for label in labels])
    expect(page.locator("article .verdict")).to_have_text(labels)
    expect(page.locator("article figcaption")).to_have_text([f"{name}.png" for name in labels])
    for place in range(3):
        expect(page.locator("article img").nth(place)).to_have_js_property("naturalWidth", 120)


def test_a_file_that_cannot_be_read_does_not_spoil_the_others(visit):
    page = visit("images")
    choose(page, [photo("stripe") | {"buffer": b"not a photo"}, photo("disc")])
    expect(page.locator("article").first.get_by_role("alert")).to_contain_text("image")
    expect(page.locator("article .verdict")).to_have_text("disc")


def test_a_photo_s_answer_is_in_view_on_a_phone(visit):
    page = visit("images")
    choose(page, [photo("disc")])
    expect(page.locator(".verdict")).to_be_in_viewport(ratio=1)
    expect(page.locator("progress").first).to_be_in_viewport(ratio=1)


def test_a_drawing_s_answer_is_in_view_on_a_phone_and_the_pad_stays_put(visit):
    page = visit("mnist")
    before = page.locator("canvas").bounding_box()
    draw(page, SEVEN)
    expect(page.locator(".verdict")).to_have_text("7")
    expect(page.locator(".verdict")).to_be_in_viewport(ratio=1)
    assert page.locator("canvas").bounding_box() == before


def test_a_digit_is_drawn_by_keyboard(visit):
    page = visit("mnist")
    for _ in range(8):
        page.press("canvas", "Shift+ArrowUp")
    expect(page.locator(".verdict")).to_have_text("1")


def test_a_slow_answer_shows_a_busy_sign_and_clear_gives_it_up(visit):
    page = visit("mnist")
    draw(page, SEVEN)
    expect(page.locator(".verdict")).to_have_text("7")
    hold(page, "**/predict/**")
    draw(page, ONE)
    expect(page.locator("#answer")).to_have_text("Waiting for the answer…")
    with page.expect_event("requestfailed"):
        press(page, "Clear")
    expect(page.locator("#answer")).to_have_text("The answer appears here.")


def test_a_text_is_sent_by_keyboard_and_the_curl_command_does_the_same(visit, tmp_path):
    page = visit("text")
    page.get_by_label("Text").fill("it's $(touch run) a refund")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".verdict")).to_have_text("billing")
    assert run_curl(page, tmp_path)["predictions"][0]["label"] == "billing"
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("name", ["regression", "table", "text", "images", "vae"])
def test_the_curl_command_runs_before_any_input(visit, trained, name, tmp_path):
    page = visit(name)
    for file in ("image.jpg", "image1.jpg", "image2.jpg"):
        samples.shape("disc").save(tmp_path / file)
    assert run_curl(page, tmp_path).get("predictions")
    for endpoint in list(trained(name).endpoints)[1:]:
        page.select_option("#endpoint", endpoint)
        expect(page.locator("#curl")).to_contain_text(f"/{endpoint}")
        assert run_curl(page, tmp_path).get("predictions"), endpoint


@pytest.mark.parametrize("setup", ["", "delete Navigator.prototype.clipboard"])
def test_the_curl_command_is_copied_with_or_without_the_clipboard_api(visit, setup):
    page = visit("text")
    page.evaluate(setup or "null")
    command = page.inner_text("#curl")
    press(page, "Copy")
    expect(page.locator("#copied")).to_have_text("Copied.")
    page.get_by_label("Text").press("ControlOrMeta+V")
    expect(page.get_by_label("Text")).to_have_value(command)


def test_a_generator_samples_and_slides(visit):
    page = visit("vae")
    pictures = page.locator("#answer img")
    expect(pictures).to_have_count(20)
    page.select_option("#endpoint", "decode")
    expect(pictures).to_have_count(1)
    first = pictures.get_attribute("src")
    page.press("input[type=range]", "End")
    expect(pictures).not_to_have_attribute("src", first)


def test_a_drawing_is_reconstructed_and_kept_for_the_next_endpoint(visit):
    page = visit("vae")
    pictures = page.locator("#answer img")
    page.select_option("#endpoint", "reconstruct")
    draw(page, SEVEN)
    expect(pictures).to_have_count(1)
    drawn = page.locator("canvas").evaluate("pad => pad.toDataURL()")
    page.select_option("#endpoint", "encode")
    expect(page.locator("#answer")).to_contain_text("latent: 32 numbers")
    page.select_option("#endpoint", "interpolate")
    assert page.locator("canvas").first.evaluate("pad => pad.toDataURL()") == drawn
    draw(page, ONE, pad=1)
    expect(pictures).to_have_count(10)
    expect(pictures.first).to_be_in_viewport(ratio=1)


def test_a_version_that_recorded_no_pads_interpolates_between_files(page, visit):
    def forget_pads(listing):
        (model,) = (each for each in listing["models"] if each["name"] == "vae")
        del model["versions"][0]["endpoints"]["interpolate"]["takes"]["widget"]["drawing"]

    rewrite(page, "**/v1/models", forget_pads)
    visit("vae").select_option("#endpoint", "interpolate")
    for end in ("The first image", "The last image"):
        page.get_by_role("group", name=end).locator("input").set_input_files([photo("disc")])
    expect(page.locator("#answer img")).to_have_count(10)
    expect(page.locator("canvas")).to_have_count(0)


def test_a_row_has_a_field_for_each_column(visit):
    page = visit("regression")
    page.get_by_label("area").fill("100")
    page.get_by_label("age", exact=True).fill("10")
    page.keyboard.press("Enter")
    expect(page.locator(".verdict")).to_have_text("272,000")


def test_a_number_is_read_in_either_notation_or_asked_about(visit):
    page = visit("regression")
    page.get_by_label("age", exact=True).fill("10")
    area = page.get_by_label("area")
    numbers = {"8,3252": 8.3252, "0,125": 0.125, "1.234": 1.234, "-1,234.5": -1234.5}
    for typed, number in (numbers | {"1.234,5": 1234.5, "1 234 567": 1234567}).items():
        area.fill(typed)
        with page.expect_request("**/predict/**") as sent:
            area.press("Enter")
        assert sent.value.post_data_json == {"inputs": [{"area": number, "age": 10}]}
    questions = {"8,325": "Do you mean 8325 or 8.325?", "1,2,3": "Type a number, such as 8.25."}
    for typed, question in questions.items():
        area.fill(typed)
        expect(area).to_have_js_property("validationMessage", question)


def test_a_widget_of_an_unknown_type_takes_json(page, visit):
    def rename_widget(listing):
        (model,) = (each for each in listing["models"] if each["name"] == "regression")
        model["versions"][0]["endpoints"]["predict"]["takes"]["widget"] = {"type": "map"}

    rewrite(page, "**/v1/models", rename_widget)
    box = visit("regression").get_by_label("Instances, as JSON")
    box.fill("[[100, 10]")
    assert "not JSON" in box.evaluate("box => box.validationMessage")
    box.fill("[[100, 10], [100, 20]]")
    press(page, "Predict")
    expect(page.locator(".verdict")).to_have_text(["272,000", "264,000"])


def test_a_table_has_a_form_with_choices_and_ranges(visit):
    page = visit("table")
    expect(page.get_by_label("Monthly fee")).to_have_attribute("placeholder", re.compile("mostly"))
    press(page, "Fill in usual values")
    page.get_by_role("combobox", name="Plan").select_option("<b>Gold</b>")
    page.get_by_label("Note").fill("about refund")
    page.keyboard.press("Enter")
    expect(page.locator(".verdict")).to_have_text("yes")
    expect(page.locator(".verdict")).to_be_in_viewport(ratio=1)


def test_a_category_that_is_not_listed_can_be_typed(visit):
    page = visit("table")
    page.get_by_role("combobox", name="Region").select_option("Another…")
    page.get_by_role("textbox", name="Another Region").fill("Atlantis")
    with page.expect_response("**/predict/**") as answered:
        page.keyboard.press("Enter")
    assert answered.value.ok
    assert answered.value.request.post_data_json["inputs"][0]["Region"] == "Atlantis"
