"""The near side of the model's process.

torch and the boosters each bring an OpenMP runtime, which can crash one process, so the model lives in
another. It stays loaded between requests, and ends when this process does.
"""

import atexit
import json
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from typing import Any, ClassVar

from creditbench.errors import StoppedError


class HostProcess:
    """Use `request`, which starts or replaces the process as needed."""

    _current: ClassVar["HostProcess | None"] = None
    _lock = threading.Lock()

    def __init__(self, arguments: list[str]) -> None:
        self.arguments = arguments
        self.log = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "creditbench.llm.runtimes.local.host", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        atexit.register(self.close)

    def close(self) -> None:
        """End the process, which frees the model's memory."""
        self.process.kill()
        self.process.communicate()
        self.log.close()
        atexit.unregister(self.close)

    @classmethod
    def request(cls, arguments: list[str], message: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """One model is kept loaded at a time: a laptop has no room for more."""
        with cls._lock:
            host = cls._current
            if host is None or host.arguments != arguments or host.process.poll() is not None:
                if host is not None:
                    host.close()
                host = cls._current = cls(arguments)
            finished = False
            try:
                for response in host._exchange(message):
                    finished = "partial" not in response
                    yield response
            finally:
                if not finished:
                    # An abandoned answer would be taken for the next request's.
                    host.close()
                    cls._current = None

    def _exchange(self, message: dict[str, Any]) -> Iterator[dict[str, Any]]:
        assert self.process.stdin
        assert self.process.stdout
        try:
            self.process.stdin.write(json.dumps(message).encode() + b"\n")
            self.process.stdin.flush()
        except OSError:
            raise self._died() from None
        for line in self.process.stdout:
            yield (response := json.loads(line))
            if "partial" not in response:
                return
        raise self._died()

    def _died(self) -> StoppedError:
        self.log.seek(0)
        last_words = self.log.read().decode(errors="replace").strip().splitlines()[-1:]
        return StoppedError(" ".join(["The local model's process ended; is memory short?", *last_words]))
