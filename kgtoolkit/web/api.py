"""The routes. Bodies are msgspec records, the same that the commands print."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, JSONResponse

from kgtoolkit.corpus import markup
from kgtoolkit.corpus.fields import checked
from kgtoolkit.documents import Document, Link
from kgtoolkit.errors import InputError, KgtoolkitError
from kgtoolkit.kg.lookup import Entity, NotFound
from kgtoolkit.outputs import html
from kgtoolkit.outputs.marks import standing
from kgtoolkit.results import Linked, Result
from kgtoolkit.web.batcher import Batcher
from kgtoolkit.web.guard import Guard
from kgtoolkit.workspace import Workspace
from kgtoolkit.workspace.documents import Job

T = TypeVar("T")

MAX_DOCUMENTS = 10_000
MAX_PAGE_CHARACTERS = 200_000


class GivenDocument(msgspec.Struct):
    text: str
    id: str | int | None = None
    links: tuple[Link, ...] | None = None
    subject: str | None = None


class LinkRequest(msgspec.Struct):
    documents: list[GivenDocument]

    def checked(self) -> list[Document]:
        if len(self.documents) > MAX_DOCUMENTS:
            raise HTTPException(413, f"a request may have {MAX_DOCUMENTS:,} documents")
        documents = []
        for number, given in enumerate(self.documents, 1):
            identifier = str(number if given.id is None else given.id)
            record = checked(Document(identifier, given.text, given.links or (), given.subject), f"document {number}")
            if isinstance(record, InputError):
                raise record
            documents.append(record.document)
        return documents


class ScoreRequest(LinkRequest):
    method: Annotated[str | None, msgspec.Meta(description="A trained model's name, if not the server's.")] = None


class LinkAnswer(msgspec.Struct):
    results: list[Linked]


class ScoreAnswer(msgspec.Struct):
    results: list[Result]


class Health(msgspec.Struct):
    status: Literal["ok"]
    graph: bool
    models: list[str]


class _PageRequest(msgspec.Struct):
    text: str
    format: Literal["text", "markdown", "html"] = "text"


async def _body(request: Request, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(await request.body(), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"the request's body: {error}; /openapi.json describes it") from None


def _json(record: object) -> Response:
    return Response(msgspec.json.encode(record), media_type="application/json")


def create_app(workspace: Workspace, *, token: str | None = None, method: str | None = None) -> FastAPI:
    batcher = Batcher(workspace)
    schemas: dict[str, Any] = {}

    def documented(answer: type, request: type | None = None) -> dict[str, Any]:
        def content(kind: type) -> dict[str, Any]:
            [schema], used = msgspec.json.schema_components([kind], ref_template="#/components/schemas/{name}")
            schemas.update(used)
            return {"content": {"application/json": {"schema": schema}}}

        body = {"requestBody": {"required": True, **content(request)}} if request else {}
        return {"responses": {"200": content(answer)}, **body}

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with suppress(KgtoolkitError):  # each request will say what is lacking
            await batcher.run(Job(Result, method), [Document("", "Ready.")])
        yield
        batcher.close()

    # FastAPI's own documentation pages load scripts from the internet.
    app = FastAPI(title="kgtoolkit", version=version("kgtoolkit"), docs_url=None, redoc_url=None, lifespan=lifespan)
    app.add_middleware(Guard, token=token)

    @app.exception_handler(KgtoolkitError)
    async def refuse(request: Request, error: KgtoolkitError) -> Response:
        return JSONResponse({"detail": str(error)}, 422 if isinstance(error, InputError) else 503)

    @app.exception_handler(Exception)
    async def fail(request: Request, error: Exception) -> Response:
        return JSONResponse({"detail": "the server failed; the cause is in its terminal"}, 500)

    @app.post("/score", openapi_extra=documented(ScoreAnswer, ScoreRequest))
    async def score(request: Request) -> Response:
        """Scores documents and checks their claims, as `kgtoolkit score --json` does."""
        body = await _body(request, ScoreRequest)
        return _json(ScoreAnswer(await batcher.run(Job(Result, body.method or method), body.checked())))

    @app.post("/link", openapi_extra=documented(LinkAnswer, LinkRequest))
    async def link(request: Request) -> Response:
        """Finds and links mentions, as `kgtoolkit link --json` does."""
        body = await _body(request, LinkRequest)
        return _json(LinkAnswer(await batcher.run(Job(Linked), body.checked())))

    @app.get("/entity/{id_or_name:path}", openapi_extra=documented(Entity))
    async def entity(id_or_name: str) -> Response:
        """One entity and its facts, as `kgtoolkit show --json` gives them."""
        try:
            return _json(await batcher.call(workspace.show, id_or_name))
        except NotFound as error:
            raise HTTPException(404, str(error)) from None

    @app.get("/health", openapi_extra=documented(Health))
    def health() -> Response:
        """Answers at once, however busy the server is."""
        return _json(Health("ok", workspace.has_graph(), list(workspace.models())))

    @app.get("/", include_in_schema=False)
    def page() -> Response:
        return HTMLResponse(html.page(), headers={"Content-Security-Policy": "frame-ancestors 'none'"})

    @app.post("/marked", include_in_schema=False)
    async def marked(request: Request) -> Response:
        body = await _body(request, _PageRequest)
        # Most of a saved page is not prose, so HTML is measured without its markup.
        text = await run_in_threadpool(markup.html_prose, body.text) if body.format == "html" else body.text
        if len(text) > MAX_PAGE_CHARACTERS:
            raise HTTPException(
                413, f"The page takes {MAX_PAGE_CHARACTERS:,} characters; use kgtoolkit score for more."
            )
        if body.format == "markdown":
            text = await run_in_threadpool(markup.markdown_prose, text)
        [result] = await batcher.run(Job(Result, method), [Document("1", text)])
        shown = await run_in_threadpool(html.checked_text, result)
        return _json({"html": shown, "standing": standing(result).capitalize()})

    app.openapi_schema = description = app.openapi()
    components = description.setdefault("components", {})
    components.setdefault("schemas", {}).update(schemas)
    if token:
        components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        description["security"] = [{"token": []}]
    return app
