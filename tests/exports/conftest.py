"""A real PostgreSQL server on a loopback port, for the length of the test session."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.exports.targets import needed
from tests.ports import free_port


@pytest.fixture(scope="session")
def postgres():
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    programs = Path(needed("initdb", os.pathsep.join([*map(str, installed), os.environ["PATH"]]))).parent
    # PostgreSQL refuses to run as root.
    user = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            subprocess.run(
                [programs / program, "-D", folder, *arguments],
                user=user,
                cwd=folder,
                check=True,
                stdout=subprocess.DEVNULL,
            )

        port = free_port()
        run("initdb", "-U", "test", "-A", "trust", "-E", "UTF8", "--locale", "C.UTF-8", "--no-sync")
        run("pg_ctl", "start", "-w", "-l", "log", "-o", f"-p {port} -h 127.0.0.1 -k {folder} -F -c jit=off")
        try:
            yield f"host=127.0.0.1 port={port} user=test dbname=postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
