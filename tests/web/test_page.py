import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
TEXT = "Bob Dylan was born in Chicago 😀. Bob Dylan was born in Duluth."

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the page's tests need chromium on the PATH")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=QUIET) as it,
    ):
        yield it


@pytest.fixture
def page(browser):
    """Fails on a script's error, on what the content policy blocks, and on a request to anywhere else."""
    faults = []
    with browser.new_page() as page:
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda sent: sent.url.startswith(("http://127.0.0.1:", "file:")) or faults.append(sent.url))
        yield page
    assert faults == []


def check(page, address, text):
    page.goto(address)
    page.get_by_label("Text to check").fill(text)
    page.keyboard.press("Control+Enter")


def test_a_contradiction_shows_its_claim_and_evidence_and_the_keyboard_reaches_the_rest(page, address):
    check(page, address, TEXT)
    expect(page.locator(".text")).to_have_text(TEXT)
    expect(page.locator(".mark.contradicted")).to_have_text("Chicago")
    expect(page.locator(".mark.supported")).to_have_text("Duluth")
    detail = page.locator("[data-detail]:visible")
    expect(detail).to_contain_text("place of birth as Duluth")
    assert set(detail.locator("svg .node text").all_text_contents()) >= {"Bob Dylan", "Duluth", "Chicago"}

    for key in ("Tab", "Tab", "Tab", "ArrowRight", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    expect(detail.locator(".badge")).to_have_text("supported")
    lines = page.eval_on_selector_all(
        ".mark.contradicted, .mark.supported", "marks => marks.map(mark => getComputedStyle(mark).textDecorationStyle)"
    )
    assert lines == ["wavy", "solid"]


def test_at_phone_width_nothing_overflows_and_the_chosen_mention_comes_into_view(page, address):
    page.set_viewport_size({"width": 360, "height": 640})
    check(page, address, f"{TEXT} {'x' * 200}" + " It rained." * 200)
    page.locator(".mark.contradicted").click()
    expect(page.locator("[data-detail]:visible .note")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_dropped_markdown_file_is_checked_without_its_code(page, address):
    page.goto(address)
    carry = "text => { const data = new DataTransfer(); data.items.add(new File([text], 'a.md')); return data; }"
    dropped = page.evaluate_handle(carry, "Bob Dylan was born in **Chicago**.\n\n```\ncode\n```\n")
    page.dispatch_event("#text", "drop", {"dataTransfer": dropped})
    expect(page.locator(".text")).to_have_text("Bob Dylan was born in Chicago.")


def test_the_page_asks_for_the_token(page, serving, trained):
    check(page, serving(trained, token="s3cret"), TEXT)
    page.get_by_label("Token").fill("s3cret")
    page.keyboard.press("Enter")
    expect(page.locator(".mark.contradicted")).to_have_text("Chicago")


def test_markup_stays_text_on_the_page_and_in_the_report(page, address, trained, tmp_path):
    text = f"{TEXT} <img src=x onerror=\"document.title='run'\"></script>"
    check(page, address, text)
    expect(page.locator(".text")).to_have_text(text)
    trained.score({"id": text, "text": text}).report(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".text")).to_have_text(text)
    expect(page.locator("tbody")).to_contain_text("Duluth")
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.locator(".scroll").evaluate("table => table.scrollWidth == table.clientWidth")
    page.locator(".mark.supported").click()
    expect(page.locator("[data-detail]:visible .badge")).to_have_text("supported")
    assert (page.locator("img").count(), page.title()) == (0, "kgtoolkit report")
