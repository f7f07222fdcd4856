"""A process that carries out one stored study, and outlives whatever started it."""

import os
import subprocess
import sys
from pathlib import Path

# It comes before any other variable, as a key that is typed on a screen does.
_TYPED_KEY = "CREDITBENCH_TYPED_KEY"


def launch(home: Path, run: str, api_key: str | None = None) -> None:
    """Start a worker for a run. The key travels in its environment, and is written nowhere."""
    environment = os.environ | {"CREDITBENCH_HOME": str(home)}
    if api_key:
        environment[_TYPED_KEY] = api_key
    windows_flags = getattr(subprocess, "CREATE_NO_WINDOW", 0) | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
    subprocess.Popen(
        [sys.executable, "-P", "-m", "creditbench.app.worker", run],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=windows_flags,
    )


if __name__ == "__main__":
    from creditbench.store.store import Store
    from creditbench.studies.jobs import execute
    from creditbench.studies.study import StoredStudy

    study: StoredStudy = StoredStudy(Store(), sys.argv[1])
    study.llms.use_key(os.environ.get(_TYPED_KEY))
    execute(study)
