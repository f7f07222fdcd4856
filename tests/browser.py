"""The workbench in a real browser, for tests."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.books import COMMAND, wait_for_workers
from tests.ports import free_port, wait_for
from tests.traffic import Traffic

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "msedge")
BROWSER = os.environ.get("CREDITBENCH_TEST_BROWSER") or next(filter(None, map(shutil.which, BROWSERS)), None)
PATIENCE = 300_000
expect.set_options(timeout=60_000)
# It ends when the browser has drawn what it was given, and has no task left.
UNTIL_IDLE = """async () => {
    await new Promise(requestAnimationFrame);
    await new Promise(done => setTimeout(done));
    await new Promise(done => requestIdleCallback(done, {timeout: 5000}));
}"""


class Workbench:
    def __init__(self, page, command):
        self.page, self.command, self.port = page, command, free_port()
        self.url, self.requested = f"http://127.0.0.1:{self.port}", []
        self.traffic = Traffic(page)
        page.set_default_timeout(60_000)
        page.on("request", lambda request: self.requested.append(request.url))

    def start(self):
        self.server = subprocess.Popen([sys.executable, *self.command, "ui", "--headless", "--port", str(self.port)])
        wait_for(f"{self.url}/_stcore/health")

    def stop(self):
        self.server.kill()
        self.server.wait()

    def settle(self):
        """Wait until the server has answered and the page is drawn, and fail on a traceback or a Streamlit warning."""
        app = self.page.get_by_test_id("stApp")
        while True:
            self.traffic.wait_until_quiet(PATIENCE)
            expect(app).to_have_attribute("data-test-script-state", "notRunning", timeout=PATIENCE)
            self.page.evaluate(UNTIL_IDLE)
            if self.traffic.is_quiet:
                break
        assert not self.page.locator("[data-testid=stException], [data-testid=stAlert]").all_inner_texts()

    @contextmanager
    def causing_a_rerun(self):
        """Around an action that the page takes a while to pass on to the server."""
        before = self.traffic.reruns_asked
        yield
        self.traffic.wait_for_a_rerun_after(before, PATIENCE)
        self.settle()

    def open(self, address=""):
        self.page.goto(f"{self.url}/{address}")
        expect(self.page.locator("h1")).to_be_visible(timeout=PATIENCE)
        self.settle()

    def go(self, page, view=None):
        self.page.get_by_test_id("stTopNavLink").filter(has_text=page, visible=True).first.click()
        self.settle()
        if view:
            self.click(view, "tab")

    def control(self, caption, role="button"):
        return self.page.get_by_role(role, name=re.compile(rf"(^|\s){re.escape(caption)}$")).last

    def click(self, caption, role="button"):
        self.control(caption, role).click()
        self.settle()

    def double_click(self, caption):
        """With the pause of a slow hand, in which the first click is already being answered."""
        with self.causing_a_rerun():
            self.control(caption).dblclick(delay=60)

    def unfold(self, caption):
        self.page.locator("summary").filter(has_text=caption).click()
        self.settle()

    def fill(self, caption, value):
        field = self.page.get_by_label(caption, exact=True).and_(self.page.locator("input, textarea"))
        field.fill(str(value))
        field.press("Tab")
        self.settle()

    def choose(self, caption, option):
        boxes = self.page.locator("[data-testid=stSelectbox], [data-testid=stMultiSelect]")
        field = boxes.filter(has=self.page.locator("label").get_by_text(caption, exact=True), visible=True).locator(
            "input"
        )
        # The list closes when the page scrolls, so it must open where it fits.
        field.evaluate("field => field.scrollIntoView({block: 'center'})")
        field.click()
        field.fill(option)
        self.page.get_by_role("option").filter(has_text=option).first.click()
        self.page.locator("h1").click()
        self.settle()

    def upload(self, path, position=0):
        with self.causing_a_rerun():
            self.page.locator("input[type=file]").nth(position).set_input_files(path)

    def download(self, caption):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=caption).first.click()
        return download.value.path().read_bytes()

    def sees(self, pattern):
        shown = self.page.get_by_text(re.compile(pattern)).filter(visible=True).first
        expect(shown).to_be_visible(timeout=PATIENCE)
        return shown.inner_text()

    def wait_for_the_worker(self):
        wait_for_workers()
        expect(self.page.get_by_role("button", name="Cancel")).to_have_count(0, timeout=3 * PATIENCE)
        self.settle()
        assert not self.page.get_by_role("button", name="Resume").count()

    def charts(self):
        """How many there are. None may be empty."""
        self.settle()
        drawn = self.page.locator(".js-plotly-plot").filter(visible=True)
        expect(drawn.first).to_be_visible()
        for chart in drawn.all():
            expect(chart.locator(".trace, .heatmaplayer image").first).to_be_attached()
        return drawn.count()


@contextmanager
def open_workbench(theme="light", command=COMMAND, width=1366, driver=Workbench):
    quiet = [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER, args=quiet)
        workbench = driver(browser.new_page(viewport={"width": width, "height": 900}, color_scheme=theme), command)
        workbench.start()
        try:
            workbench.open()
            yield workbench
            assert not [
                url for url in workbench.requested if url.startswith("http") and not url.startswith(workbench.url)
            ]
        finally:
            workbench.stop()
