"""Starting a test's own server on 127.0.0.1."""

import socket
import urllib.request

import tenacity


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@tenacity.retry(stop=tenacity.stop_after_delay(120), wait=tenacity.wait_fixed(0.3), reraise=True)
def wait_for(url):
    urllib.request.urlopen(url, timeout=5).close()
