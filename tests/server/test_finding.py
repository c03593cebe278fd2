"""Finding a server that the user runs, among proxies, strangers and leftovers."""

import json
import os
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from fairform.core.protocol.client import ServerError, Session, installed_server, record_server
from fairform.core.protocol.discovery import PROTOCOL, Address, read_address, shared_address_file, write_address
from fairform.core.protocol.settings import OptimizeSettings

HELLO = {"product": "fairform", "protocol": PROTOCOL, "version": "9.9", "proof": "0" * 64}


@contextmanager
def other_program(answer):
    """Yields its port, and a list of all that it is sent."""
    heard = []

    class Handler(BaseHTTPRequestHandler):
        def parse_request(self):
            super().parse_request()
            heard.append(f"{self.requestline}\n{self.headers}")
            self.wfile.write(answer)
            return False

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server.server_port, heard
        finally:
            server.shutdown()


def page(content, status="200 OK"):
    return f"HTTP/1.0 {status}\r\n\r\n{content}".encode()


def test_with_http_proxy_set_the_job_runs_and_the_proxy_sees_nothing(served, session, body, monkeypatch):
    with other_program(page("")) as (port, heard):
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{port}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert session.submit(body, OptimizeSettings()).wait().report.reached
    assert heard == []


def test_when_the_port_is_taken_the_server_takes_another(home, scripted_server, session, body):
    with other_program(page("")) as (port, heard), scripted_server(home, port=port):
        assert read_address(shared_address_file()).port != port
        assert session.submit(body, OptimizeSettings()).wait().report.reached
    assert heard == []


def test_the_job_runs_when_localhost_does_not_resolve(served, session, body, monkeypatch):
    resolve = socket.getaddrinfo

    def numbers_only(host, *arguments, **keywords):
        if host != "127.0.0.1":
            raise socket.gaierror(host)
        return resolve(host, *arguments, **keywords)

    monkeypatch.setattr(socket, "getaddrinfo", numbers_only)
    assert session.submit(body, OptimizeSettings()).wait().report.reached


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (page("<html>Welcome</html>"), "Another program"),
        (page("[1, 2]", "404 Not Found"), "Another program"),
        (b"220 ready for mail\r\n", "Another program"),
        (page(json.dumps(HELLO)), "Another program"),
        (page(json.dumps(HELLO | {"protocol": PROTOCOL + 1})), r"another version of Fairform \(9.9"),
    ],
    ids=["web site", "web service", "not HTTP", "without the token", "another version"],
)
def test_another_program_or_version_is_named_before_any_upload(home, session, body, answer, words):
    with other_program(answer) as (port, heard):
        write_address(shared_address_file(), Address(port, "the-token"))
        with pytest.raises(ServerError, match=words):
            session.submit(body, OptimizeSettings()).wait()
    assert all(request.startswith("GET /hello") and "the-token" not in request for request in heard)


def test_a_server_that_never_answers_times_out_and_polls_return_meanwhile(home, body):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        write_address(shared_address_file(), Address(silent.getsockname()[1], "the-token"))
        job = Session(answer_timeout=0.5).submit(body, OptimizeSettings())
        assert job.poll() == []
        with pytest.raises(ServerError, match=r"did not answer within 0\.5 s"):
            job.wait()


@pytest.mark.parametrize("leftover", [None, b"", b'{"port": "x"}'])
def test_with_no_server_installed_the_error_says_what_to_do(home, session, body, leftover):
    if leftover is not None:
        home.mkdir()
        shared_address_file().write_bytes(leftover)
        (home / "install.json").write_bytes(leftover)
    assert installed_server() is None
    with pytest.raises(ServerError, match="installer, or `fairform setup`"):
        session.submit(body, OptimizeSettings()).poll()


def test_an_environment_that_was_deleted_is_not_installed(home, tmp_path):
    (python := tmp_path / "python").touch()
    record_server(python)
    assert installed_server() == python
    python.unlink()
    assert installed_server() is None


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions and signals")
def test_the_address_is_for_the_user_only_and_goes_with_its_own_server(home, scripted_server):
    with scripted_server(home) as first, scripted_server(home) as second:
        assert shared_address_file().stat().st_mode & 0o077 == 0
        first.terminate()
        first.wait()
        assert shared_address_file().exists()
        second.terminate()
        second.wait()
        assert not shared_address_file().exists()
