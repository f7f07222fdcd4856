"""A LightGBM run beside a bare script, at ten times the rows, on screen, and two at once."""

import json
import os
import subprocess
import sys
from pathlib import Path

from common import DATA, LARGE_FILE, in_new_process, machine, seconds, ten_times_the_rows
from streamlit.testing.v1 import AppTest

from creditbench import app, pages
from creditbench.estimators.trees.boosters import lightgbm_settings
from creditbench.estimators.trees.boosting import deep_trees
from creditbench.store.store import Store

BARE_SCRIPT = """
import json, sys, lightgbm, pandas
table = pandas.read_csv(sys.argv[1], index_col=0).drop(columns="age").sample(frac=1, random_state=1)
y = table.pop("SeriousDlqin2yrs")
model = lightgbm.train(json.loads(sys.argv[2]), lightgbm.Dataset(table[:120000], y[:120000]), int(sys.argv[3]))
model.predict(table[120000:])
"""
LARGE = ["--target", "SeriousDlqin2yrs", "--bad", "1"]


def run(*data: object) -> tuple[float, float, dict]:
    time, peak, output = in_new_process("-m", "creditbench", "run", *data, "--scorers", "lightgbm", "--json")
    return time, peak, json.loads(output)


def screen_times(run_id: str) -> dict[str, float]:
    """The time that the server takes for each screen, once warm."""
    workbench = AppTest.from_file(str(Path(app.__file__).parent / "streamlit_app.py"), default_timeout=600)
    portfolio = Store().runs.get(run_id).portfolio_id
    for what, key in {"run": run_id, "listed": run_id, "portfolio": portfolio}.items():
        workbench.session_state[f"selected {what}"] = key
    workbench.run()
    times = {}
    for screen in sorted(Path(pages.__file__).resolve().parent.glob("[a-z]*.py")):
        workbench.switch_page(str(screen)).run()
        times[screen.stem] = seconds(workbench.run, best_of=3)
        if workbench.exception:
            raise RuntimeError(workbench.exception[0].value)
    return times


def two_at_once() -> list[int]:
    command = [sys.executable, "-m", "creditbench", "run", DATA / LARGE_FILE, *LARGE, "--scorers", "logistic,lightgbm"]
    workers = [
        subprocess.Popen([*command, "--seed", seed], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        for seed in "23"
    ]
    workbench = AppTest.from_file(str(Path(app.__file__).parent / "streamlit_app.py"), default_timeout=600).run()
    while any(worker.poll() is None for worker in workers):
        if workbench.switch_page(str(Path(pages.__file__).resolve().parent / "runs.py")).run().exception:
            raise RuntimeError(workbench.exception[0].value)
    return [worker.returncode for worker in workers]


if __name__ == "__main__":
    os.environ["STREAMLIT_LOGGER_LEVEL"] = "error"
    params = deep_trees(120_000)
    settings = json.dumps(lightgbm_settings(params, 120_000, 1))
    bare = in_new_process("-c", BARE_SCRIPT, DATA / LARGE_FILE, settings, params["rounds"])[0]
    time, peak, large = run(DATA / LARGE_FILE, *LARGE)
    figures = large["scorers"]["lightgbm"]
    print(f"{machine()}\nBare script {bare:.1f} s; run {time:.1f} s ({time / bare:.1f} times), {peak:.2f} GB")
    print(f"AUC {figures['auc']:.4f} {figures['auc_ci']}, ECE {figures['ece']:.4f}")
    if "--quick" not in sys.argv:
        longer, peak, _ = run(ten_times_the_rows(), *LARGE)
        print(f"Ten times the rows: {longer:.1f} s ({longer / time:.1f} times), {peak:.2f} GB")
    small, big = screen_times(run("sample:german")[2]["run"]), screen_times(large["run"])
    for name in small:
        print(f"{name}: {small[name]:.3f} s small, {big[name]:.3f} s large ({big[name] / small[name]:.1f} times)")
    if "--quick" not in sys.argv:
        print("Exit codes of two runs at once, with the app open:", two_at_once())
