"""A LightGBM run beside a bare script, at ten times the rows and two at once; and the quick commands."""

import json
import os
import subprocess
import sys
from pathlib import Path

from common import DATA, LARGE_FILE, in_new_process, machine, ten_times_the_rows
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
# A run also fits on four fifths of the training rows, to have scores that a cut-off can be chosen on.
if sys.argv[4] == "both":
    model = lightgbm.train(json.loads(sys.argv[2]), lightgbm.Dataset(table[:96000], y[:96000]), int(sys.argv[3]))
    model.predict(table[96000:120000])
"""
LARGE = ["--target", "SeriousDlqin2yrs", "--bad", "1"]


def run(*data: object) -> tuple[float, float, dict]:
    time, peak, output = in_new_process("-m", "creditbench", "run", *data, "--scorers", "lightgbm", "--json")
    return time, peak, json.loads(output)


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
    script = ("-c", BARE_SCRIPT, DATA / LARGE_FILE, settings, params["rounds"])
    one_fit, bare = (in_new_process(*script, fits)[0] for fits in ("one", "both"))
    Store()
    time, peak, large = run(DATA / LARGE_FILE, *LARGE)
    figures = large["scorers"]["lightgbm"]
    print(f"{machine()}\nBare script {bare:.1f} s; run {time:.1f} s ({time / bare:.1f} times), {peak:.2f} GB")
    print(f"With only the final fit, the script takes {one_fit:.1f} s ({time / one_fit:.1f} times)")
    print(f"AUC {figures['auc']:.4f} {figures['auc_ci']}, ECE {figures['ece']:.4f}")
    if "--quick" not in sys.argv:
        longer, peak, _ = run(ten_times_the_rows(), *LARGE)
        print(f"Ten times the rows: {longer:.1f} s ({longer / time:.1f} times), {peak:.2f} GB")
    pandas = min(in_new_process("-c", "import pandas")[0] for _ in range(5))
    for command in ("--help", "runs"):
        time = min(in_new_process("-m", "creditbench", command)[0] for _ in range(5))
        print(f"{command}: {time:.2f} s ({time / pandas:.1f} times the {pandas:.2f} s of importing pandas)")
    if "--quick" not in sys.argv:
        print("Exit codes of two runs at once, with the app open:", two_at_once())
