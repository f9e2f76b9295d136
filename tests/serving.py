"""Run one of the servers in a thread, on a free port of the loopback."""

import threading
import time
from contextlib import contextmanager

import httpx

from whyso.app.server.listening import open_port, server_for


@contextmanager
def running(app):
    port, server = open_port("127.0.0.1", 0), server_for(app)
    thread = threading.Thread(target=server.run, args=([port.socket],))
    thread.start()
    try:
        wait_for(lambda: server.started)
        with httpx.Client(base_url=port.url, trust_env=False, timeout=60) as client:
            yield client
    finally:
        server.should_exit = True
        thread.join()
        port.socket.close()


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found
