"""The HTTP interface. Every route can be repeated without harm, and none names a file."""

import operator
from dataclasses import fields
from functools import reduce
from http import HTTPStatus
from importlib.metadata import version
from typing import Annotated, Any, Literal

from fastapi import Depends, FastAPI, HTTPException, Path, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Discriminator, Field, RootModel, Tag, create_model
from starlette.requests import ClientDisconnect
from starlette.types import Lifespan

from ..core.protocol.discovery import PRODUCT, PROTOCOL, Address
from ..core.protocol.errors import RefusalError, ServerError
from ..core.protocol.kinds import KINDS
from ..core.protocol.settings import specs
from .guard import Guard
from .jobs import Job, JobQueue

_DEFAULT_KIND = "optimize"

JobName = Annotated[str, Path(pattern="^[0-9a-f]{32}$", description="Random, and chosen by the client")]


def _settings_model(settings: type) -> type[BaseModel]:
    """Checks the types. Choices and limits are only described here, since the settings check those themselves."""
    described: dict[str, Any] = {}
    for entry, spec in zip(fields(settings), specs(settings).values(), strict=True):
        extra: dict[str, Any] = {"enum": list(spec.choices)} if spec.choices else {}
        extra |= {"minimum": spec.limits[0], "maximum": spec.limits[1]} if spec.limits else {}
        extra |= {"unit": spec.unit} if spec.unit else {}
        field = Field(entry.default, title=spec.label, description=spec.help, json_schema_extra=extra)
        described[entry.name] = (entry.type, field)
    return create_model(settings.__name__, __config__=ConfigDict(extra="forbid"), **described)


def _request_model(kind: str) -> Any:
    described: dict[str, Any] = {
        "kind": (Literal[kind], kind if kind == _DEFAULT_KIND else ...),
        "settings": _settings_model(KINDS[kind]),
        "size": (int, Field(gt=0, description="The length of the encoded body, in bytes")),
    }
    return Annotated[create_model(f"{kind.capitalize()}Request", **described), Tag(kind)]


def _kind(request: object) -> str:
    return str(request.get("kind", _DEFAULT_KIND)) if isinstance(request, dict) else _DEFAULT_KIND


class JobRequest(RootModel[Any]):
    root: Annotated[
        reduce(operator.or_, map(_request_model, KINDS)),  # pyright: ignore[reportInvalidTypeForm]
        Discriminator(_kind, custom_error_type="kind", custom_error_message=f"kind is none of {', '.join(KINDS)}"),
    ]


def create_app(address: Address, queue: JobQueue, lifespan: Lifespan[FastAPI]) -> FastAPI:
    app = FastAPI(title="Fairform", version=version(PRODUCT), docs_url=None, redoc_url=None, lifespan=lifespan)
    app.add_middleware(Guard, address=address)
    for kind in (RefusalError, ServerError, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, _explain)

    async def known_job(name: JobName) -> Job:
        if job := queue.find(name):
            return job
        raise HTTPException(
            HTTPStatus.NOT_FOUND, "The server dropped the job, as nothing asked after it: run it again."
        )

    known = Depends(known_job)

    @app.get("/hello")
    async def identify(challenge: Annotated[str, Query(max_length=128)]) -> dict[str, str | int]:
        return {"product": PRODUCT, "protocol": PROTOCOL, "version": app.version, "proof": address.proof(challenge)}

    @app.put("/jobs/{name}", status_code=HTTPStatus.NO_CONTENT)
    async def create(name: JobName, request: JobRequest) -> None:
        asked = request.root
        queue.create(name, KINDS[asked.kind](**asked.settings.model_dump()), asked.size)

    @app.put("/jobs/{name}/body", status_code=HTTPStatus.NO_CONTENT)
    async def upload(job: Annotated[Job, known], offset: Annotated[int, Query(ge=0)], request: Request) -> None:
        queue.receive(job, offset, await request.body())

    @app.get("/jobs/{name}/event")
    async def next_event(
        job: Annotated[Job, known], after: int = 0, hold: Annotated[float, Query(ge=0, le=10)] = 0
    ) -> Response:
        if event := await job.next_event(after, hold):
            return Response(event[1], headers={"Event-Number": str(event[0])}, media_type="application/octet-stream")
        return Response(status_code=HTTPStatus.NO_CONTENT)

    @app.put("/jobs/{name}/stop", status_code=HTTPStatus.NO_CONTENT)
    async def stop_and_keep(job: Annotated[Job, known]) -> None:
        job.stop_wanted = True

    @app.delete("/jobs/{name}", status_code=HTTPStatus.NO_CONTENT)
    async def drop(name: JobName) -> None:
        queue.drop(name)

    return app


async def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        sentence = f"The request is malformed at {'.'.join(map(str, first['loc']))}: {first['msg']}."
    else:
        sentence = str(error)
    return JSONResponse({"detail": sentence}, 500 if isinstance(error, ServerError) else 422)
