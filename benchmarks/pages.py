"""A warm change of page in Chromium, on the large file's run against the German sample's.

PYTHONPATH=. python benchmarks/pages.py
"""

import statistics

from common import LARGE_FILE, load, machine

import creditbench
from tests.browser import open_workbench

PAGES = ["Data", "Runs", "Compare", "Prompts", "Scorecard", "Lend"]
# From the click until the script has ended, and the browser has drawn twice more.
CLICK_AND_WAIT = """async name => {
    const app = document.querySelector("[data-testid=stApp]"), frame = () => new Promise(requestAnimationFrame);
    const started = performance.now();
    [...document.querySelectorAll("[data-testid=stTopNavLink]")].find(link => link.innerText.trim() === name).click();
    const isThere = () => document.querySelector("h1")?.innerText === name;
    while (!isThere() || app.dataset.testScriptState !== "notRunning") await frame();
    await frame(); await frame();
    return performance.now() - started;
}"""

portfolios = creditbench.load("sample:german"), load(LARGE_FILE)
runs = [creditbench.run(portfolio, scorers="logistic,woe,lightgbm").id for portfolio in portfolios]
times: dict[tuple[str, str], list[float]] = {}
with open_workbench() as workbench:
    for run in runs * 2:
        workbench.open(f"lend?run={run}&scorer=woe")
        for is_warm in (False, True, True, True):
            for page in PAGES:
                time = workbench.page.evaluate(CLICK_AND_WAIT, page)
                workbench.settle()
                if is_warm:
                    times.setdefault((run, page), []).append(time)
print(machine())
for page in PAGES:
    small, large = (statistics.median(times[run, page]) for run in runs)
    print(f"{page}: {small:.0f} ms, and {large:.0f} ms on the large file ({large / small:.2f} times)")
