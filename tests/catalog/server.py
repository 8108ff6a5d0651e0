"""An HTTP server on loopback that serves files from memory, and fails on request."""

from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

HTML = {"Content-Type": "text/html"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append(self.path)
        fault = server.faults.pop(0) if server.faults else None
        content = server.files.get(self.path)
        if self.path in server.redirects:
            self.answer(302, b"", Location=server.redirects[self.path], **HTML)
        elif isinstance(fault, int) or content is None:
            self.answer(fault or 404, b"")
        elif fault == "page":
            self.answer(200, b"<p>Please sign in</p>", **HTML)
        elif fault != "hang up":
            self.answer(200, content, fault)

    def answer(self, status, body, fault=None, **headers):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

    def log_message(self, *arguments):
        """Keep the tests' standard error clean."""


class Server(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.redirects, self.faults, self.requests = {}, {}, [], []

    def __enter__(self):
        Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def url(self, name):
        return f"http://127.0.0.1:{self.server_port}/{name}"

    def serve(self, name, content):
        self.files[f"/{name}"] = content
        return self.url(name)
