"""Turning away requests from anyone but this user's client, before anything of them is read."""

import hmac
from http import HTTPStatus

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from ..core.protocol.discovery import CHUNK_BYTES, HOST, Address


class Guard:
    def __init__(self, app: ASGIApp, address: Address) -> None:
        self._app = app
        self._address = address

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        objection = self._objection(scope["path"], Headers(scope=scope)) if scope["type"] == "http" else None
        answer = self._app if objection is None else JSONResponse({"detail": objection[1]}, objection[0])
        await answer(scope, receive, send)

    def _objection(self, path: str, headers: Headers) -> tuple[HTTPStatus, str] | None:
        # A page that rebinds its own name to this machine still sends that name, and any other page sends its origin.
        if headers.get("host") != f"{HOST}:{self._address.port}" or "origin" in headers:
            return HTTPStatus.FORBIDDEN, f"The server answers only programs that call {HOST}, and no web page."
        expected = f"Bearer {self._address.token}".encode()
        if path != "/hello" and not hmac.compare_digest(headers.get("authorization", "").encode(), expected):
            return HTTPStatus.UNAUTHORIZED, "The token is missing or wrong: read it from the server's address file."
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > CHUNK_BYTES:
            return HTTPStatus(413), f"A request must state a length of at most {CHUNK_BYTES} bytes: send it in pieces."
        return None
