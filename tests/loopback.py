"""Servers on this machine: starting a small one, finding a port, and waiting."""

import json
import secrets
import socket
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

TLS = httpx.create_ssl_context()  # Slow to make, and each client would make its own.


def until(condition, seconds=180, pause=0.05):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"not within {seconds} s"
        time.sleep(pause)
    return found


def get(url):
    return httpx.get(url, timeout=120, verify=TLS)


def post(url, body):
    return httpx.post(url, json=body, timeout=120, verify=TLS)


def answers(url):
    try:
        return get(url).is_success
    except httpx.TransportError:
        return False


def free_ports(count):
    """Below the range that the system hands out, so no other socket gets one before its server starts."""
    ports = []
    while len(ports) < count:
        if (port := 20_000 + secrets.randbelow(12_000)) not in ports:
            with suppress(OSError), socket.create_server(("127.0.0.1", port)):
                ports.append(port)
    return ports


class Handler(BaseHTTPRequestHandler):
    def received(self):
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))

    def send(self, status, content="", headers=None):
        """Content that is not text is sent as JSON."""
        body = (content if isinstance(content, str) else json.dumps(content)).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, address):
        """A client that gave up waiting, or a script that fails on purpose."""


@contextmanager
def http_server(handler, path="", **state):
    """Yields the server, with `state` as its attributes and a `url` that ends in `path`."""
    with _Server(("127.0.0.1", 0), handler) as server:
        vars(server).update(state, url=f"http://127.0.0.1:{server.server_port}{path}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
