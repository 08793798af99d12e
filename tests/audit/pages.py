"""Opens a report as a phone would."""

from contextlib import contextmanager

WIDTH = 360
# The height of each text of a chart as it is drawn, and how far right it reaches.
_CHART_TEXTS = """[...document.querySelectorAll("svg text, .bars dt, .bars span")]
    .map((text) => text.getBoundingClientRect()).map((box) => [box.height, box.left, box.right])"""


@contextmanager
def opened(browser, html):
    """Fails unless the page stands alone, fits the screen, and has charts whose text can be read."""
    with browser.new_page(viewport={"width": WIDTH, "height": 800}) as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.set_content(html.decode())
        assert requests == [] and page.locator("script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == WIDTH
        texts = page.evaluate(_CHART_TEXTS)
        assert texts and all(height >= 12 and 0 <= left < right <= WIDTH for height, left, right in texts)
        yield page
