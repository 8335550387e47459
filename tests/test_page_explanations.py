"""What the page says beside a verdict: whether it is sure, and why."""

import pytest
from kit import eventually, samples
from kit.browser import (
    POLL_MS,
    expect,
    hold,
    needs_chromium,
    press,
    rewrite,
)

pytestmark = needs_chromium


def ask_text(page, text):
    page.get_by_label("Text").fill(text)
    press(page, "Predict")
    expect(page.locator(".verdict")).to_be_visible()


def explain_as(page, explanation):
    answer = {"predictions": [{"explanation": explanation}]}
    page.route("**/explain/**", lambda route: route.fulfill(json=answer))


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


def test_each_photo_is_explained_when_asked_with_a_busy_sign(visit, tmp_path):
    page = visit("images")
    samples.saved(tmp_path, {f"{name}.png": samples.shape(name) for name in ("stripe", "disc")})
    page.set_input_files("input[type=file]", [tmp_path / "stripe.png", tmp_path / "disc.png"])
    first, second = page.locator("article").first, page.locator("article").last
    expect(page.get_by_role("button", name="Why?")).to_have_count(2)
    waiting = hold(page, "**/explain/**")
    second.get_by_role("button", name="Why?").press("Enter")
    expect(second.get_by_role("status")).to_have_text("Working out why…")
    eventually(lambda: page.evaluate("true") and waiting)  # routes arrive only during a call
    waiting[0].continue_()
    expect(second.locator(".explanation")).to_contain_text("speaks for disc most")
    expect(second.get_by_alt_text("heat map")).not_to_have_js_property("naturalWidth", 0)
    expect(second.locator(".explanation")).to_be_focused()
    expect(first.locator(".explanation")).to_have_text("Why?")


def test_a_text_s_words_are_marked_in_place_as_text(visit):
    page, text = visit("text"), "😀😀 <script>hello</script>\n  my refund"
    ask_text(page, text)
    press(page, "Why?")
    expect(page.locator(".passage mark")).to_have_text(text.split())
    assert page.text_content(".passage") == text
    expect(page.locator(".explanation")).to_contain_text("Most for: “refund”")


def test_a_row_s_columns_are_listed_with_their_cells_as_text(visit):
    page = visit("table")
    press(page, "Fill in usual values")
    page.get_by_role("combobox", name="Plan").select_option("<b>Gold</b>")
    page.get_by_label("Note").fill("about refund")
    press(page, "Predict")
    press(page, "Why?")
    expect(page.locator(".explanation .bars > span").first).to_have_text("Note about refund")
    expect(page.locator(".explanation")).to_contain_text("Plan <b>Gold</b>")
    expect(page.locator(".legend")).to_contain_text("speaks for yes")


def test_parts_that_raise_and_lower_a_number_go_opposite_ways(visit):
    page = visit("text")
    parts = [{"start": 0, "end": 0.5, "weight": 2.0}, {"start": 0.5, "end": 1, "weight": -1.0}]
    explain_as(page, {"of": None, "parts": parts})
    ask_text(page, "a refund")
    press(page, "Why?")
    expect(page.locator(".legend")).to_contain_text("raises the number")
    expect(page.locator(".explanation")).to_contain_text("50% to 100%")
    up, down = (bar.bounding_box() for bar in page.locator(".axis span").all())
    assert up["width"] == pytest.approx(2 * down["width"], abs=1)
    assert down["x"] + down["width"] == pytest.approx(up["x"], abs=1)


def test_an_explanation_stays_when_the_server_unloads_its_version(page, visit):
    def unload(listing):
        for model in listing["models"]:
            model["versions"][0] |= {"loaded": False, "summary": "Unloaded."}
            for endpoint in model["versions"][0]["endpoints"].values():
                endpoint.pop("explains", None)

    page.clock.install()
    ask_text(visit("text"), "a refund")
    press(page, "Why?")
    expect(page.locator(".passage")).to_be_visible()
    rewrite(page, "**/v1/models", unload)
    page.clock.fast_forward(POLL_MS)
    expect(page.locator("#summary")).to_have_text("Unloaded.")
    page.clock.fast_forward(1000)
    expect(page.locator(".passage")).to_be_visible(timeout=1000)


def test_an_embedding_is_counted_and_has_no_why(visit, trained):
    page = visit("text")
    ask_text(page, "a refund")
    page.select_option("#endpoint", "embed")
    (prediction,) = trained("text").predict(["a refund"], endpoint="embed")
    size = len(prediction["embedding"])
    expect(page.locator("#answer")).to_contain_text(f"embedding: {size} numbers")
    expect(page.get_by_role("button", name="Why?")).to_have_count(0)
