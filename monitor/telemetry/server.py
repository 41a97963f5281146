"""/metrics, /healthz and /readyz."""

import socket
import threading
from collections.abc import Iterable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

from monitor.errors import FatalError
from monitor.telemetry.health import Health


def serve(host: str, ports: Iterable[int], registry: CollectorRegistry, health: Health) -> int:
    """Answer from a thread, on the first of the ports that is free. Returns that port."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path == "/metrics":
                self._reply(200, generate_latest(registry), CONTENT_TYPE_LATEST)
            elif check := {"/healthz": health.unhealthy, "/readyz": health.unready}.get(path):
                failure = check()
                self._reply(503 if failure else 200, f"{failure or 'ok'}\n".encode())
            else:
                self._reply(404, b"try /metrics, /healthz or /readyz\n")

        def log_message(self, format: str, *args: object) -> None:
            """Scrapes are not logged."""

        def _reply(self, status: int, body: bytes, kind: str = "text/plain") -> None:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

        def handle_error(self, request: object, client_address: object) -> None:
            """A scraper that hangs up early must not put a traceback among the JSON logs."""

    cause = ""
    for port in ports:
        try:
            server = Server((host, port), Handler)
        except OSError as error:
            cause = f"{host}:{port}: {error.strerror}"
        else:
            threading.Thread(target=server.serve_forever, args=(60,), name="http", daemon=True).start()
            return server.server_port
    raise FatalError(f"cannot serve metrics on {cause}; change metrics_host or metrics_port")
