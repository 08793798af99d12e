from tests.web.browser import browser, open_page  # noqa: F401
