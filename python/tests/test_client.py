"""Run with: PYTHONPATH=python/src python3 -m unittest discover python/tests"""

import socketserver
import threading
import unittest

from rea_env.client import Environment, ReaError


class WrongServerTest(unittest.TestCase):
    """A `url` that is not a rea server's gives a ReaError, which says what to check."""

    def serve(self, answer: bytes) -> str:
        class Handler(socketserver.StreamRequestHandler):
            def handle(self) -> None:
                while self.rfile.read(1) not in (b"}", b""):  # the end of the request's body
                    pass
                self.wfile.write(answer)

        server = self.enterContext(socketserver.TCPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.handle_request, daemon=True).start()
        return f"http://127.0.0.1:{server.server_address[1]}"

    def test_an_answer_that_is_not_reas(self) -> None:
        for answer in (
            b"HTTP/1.0 200 OK\r\n\r\n<html>",
            b"HTTP/1.0 200 OK\r\n\r\n{}",
            b"HTTP/1.0 204 No Content\r\n\r\n",
            b"HTTP/1.0 200 OK\r\nContent-Length: 99\r\n\r\n{",
            b"SSH-2.0\r\n",
        ):
            with self.subTest(answer), self.assertRaisesRegex(ReaError, "Check that"):
                Environment(".", self.serve(answer)).episode("any")

    def test_an_address_without_a_scheme(self) -> None:
        with self.assertRaisesRegex(ReaError, "such as http://"):
            Environment(".", "127.0.0.1:8765")
