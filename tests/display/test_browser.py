"""The page in Chromium, from local files only."""

import shutil

import pytest
from display_samples import get_result
from engines import require_program
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium")
PHONE_WIDTH = 360
HOST_CONTENT = (
    "<h2>a</h2><p>b</p><table><tr><th>c<td>d</table><details><summary>e</summary></details><svg><path/></svg>"
)
LIST_HOST_STYLES = """[...document.querySelectorAll("#host *")].map(element => {
    const style = getComputedStyle(element);
    return [...style].map(name => style.getPropertyValue(name)).join();
})"""
LIST_TEXT_COLORS = """[...new Set([...document.querySelectorAll(".xlconf :is(h2, h3, p, td, th, text)")].map(element =>
    getComputedStyle(element)[element.tagName == "text" ? "fill" : "color"]))]"""
LIST_CLIPPED_TEXTS = """[...document.querySelectorAll("svg text")].filter(text => {
    const [inner, outer] = [text, text.closest("svg")].map(element => element.getBoundingClientRect());
    return inner.left < outer.left - 1 || inner.right > outer.right + 1 || inner.bottom > outer.bottom + 1;
}).map(text => text.textContent)"""


@pytest.fixture(scope="module")
def browser_page():
    require_program("Chromium", CHROMIUM)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])
        yield browser.new_page(viewport={"width": PHONE_WIDTH, "height": 700}, offline=True)
        browser.close()


def test_the_page_fits_a_phone_follows_the_theme_and_requests_nothing(browser_page, tmp_path):
    path, requests, messages = tmp_path / "page.html", [], []
    path.write_text(get_result().to_html(), "utf-8")
    browser_page.on("request", lambda request: requests.append(request.url))
    browser_page.on("console", lambda message: messages.append(message.text))
    browser_page.goto(path.as_uri())
    assert (requests, messages) == ([path.as_uri()], [])
    table = browser_page.locator("details", has_text="Metrics at each threshold").locator("table").first
    assert not table.is_visible()
    browser_page.get_by_text("Thresholds", exact=True).click()
    assert table.is_visible()
    browser_page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert browser_page.evaluate("document.documentElement.scrollWidth") <= PHONE_WIDTH
    assert [each.bounding_box()["width"] > 0.8 * PHONE_WIDTH for each in browser_page.locator("svg").all()] == [
        True
    ] * 2
    assert browser_page.evaluate(LIST_CLIPPED_TEXTS) == []
    for scheme, expected in (("light", "rgb(0, 0, 0)"), ("dark", "rgb(255, 255, 255)")):
        browser_page.emulate_media(color_scheme=scheme)
        assert browser_page.evaluate(LIST_TEXT_COLORS) == [expected]


def test_a_fragment_takes_its_hosts_color_and_changes_nothing_outside(browser_page, tmp_path):
    styles = []
    for index, fragment in enumerate(("", get_result()._repr_html_())):
        path = tmp_path / f"{index}.html"
        path.write_text(
            f'<meta charset="utf-8"><body style="color:#abc"><div id="host">{HOST_CONTENT}</div>{fragment}', "utf-8"
        )
        browser_page.goto(path.as_uri())
        styles.append(browser_page.evaluate(LIST_HOST_STYLES))
    assert styles[0] == styles[1]
    assert browser_page.evaluate(LIST_TEXT_COLORS) == ["rgb(170, 187, 204)"]
    assert browser_page.locator("script, img, b").count() == 0
