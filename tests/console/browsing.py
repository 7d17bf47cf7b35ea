"""A person at Chromium. Each page that they stop at is checked as well as read."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PATIENCE = 180_000
WIDE, NARROW = {"width": 1280, "height": 800}, {"width": 360, "height": 740}


class Person:
    def __init__(self, browser, url, **options):
        self.context = browser.new_context(base_url=url, viewport=WIDE, **options)
        self.context.set_default_timeout(PATIENCE)
        self.page, self.errors = self.context.new_page(), []
        self.main = self.page.locator("main")
        self.page.on("console", lambda said: said.type == "error" and self.errors.append(said.text))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on(
            "request", lambda sent: sent.url.startswith(url) or self.errors.append(sent.url)
        )

    def sign_in(self, token):
        """By keyboard alone."""
        self.page.goto("/")
        expect(self.page.locator("#token")).to_be_focused(timeout=PATIENCE)
        self.page.keyboard.type(token)
        with self.page.expect_navigation():
            self.page.keyboard.press("Enter")
        return self

    def _leave_by(self, control):
        # A running job's page reloads itself first. On failure, this prints what the page held.
        expect(control).to_be_visible(timeout=PATIENCE)
        with self.page.expect_navigation():
            control.click()

    def follow(self, name, within=None):
        self._leave_by((within or self.main).get_by_role("link", name=name).first)

    def menu(self, name):
        self.follow(name, self.page.locator("header nav"))

    def press(self, name, within=None):
        self._leave_by((within or self.main).get_by_role("button", name=name).first)

    def confirm(self, name):
        self.main.get_by_role("button", name=name).first.click()
        self.press(None, self.page.locator(":popover-open form"))

    def field(self, label):
        return self.main.get_by_label(label).first

    def upload(self, files):
        sent = [
            {"name": name, "mimeType": "application/octet-stream", "buffer": content}
            for name, content in files.items()
        ]
        self.main.locator("input[type=file]").set_input_files(sent)
        self._leave_by(self.main.locator("form:has(input[type=file]) button"))

    def download(self, name):
        with self.page.expect_download() as started:
            self.main.get_by_role("link", name=name).first.click()
        return started.value.path().read_bytes()

    def waits_for(self, text):
        expect(self.main).to_contain_text(text, timeout=PATIENCE, use_inner_text=True)
        self.page.wait_for_load_state()

    def sees(self, text, *, refused=False):
        """Chromium logs the status of a page that refuses a form, and may log nothing else."""
        self.waits_for(text)
        if refused:
            assert "status of 422" in self.errors.pop()
        assert self.errors == []
        found = Axe().run(self.page).response["violations"]
        grave = [v for v in found if v["impact"] in ("serious", "critical")]
        assert [(v["id"], v["nodes"][0]["html"]) for v in grave] == []
        self.page.set_viewport_size(NARROW)
        assert self.page.evaluate("document.documentElement.scrollWidth") <= NARROW["width"]
        self.page.set_viewport_size(WIDE)
