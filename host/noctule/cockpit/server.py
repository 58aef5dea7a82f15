"""The web server: the page's files, its socket, and the few things that are too big for that."""

import mimetypes
import secrets
import socket
from functools import partial
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles

from noctule.cockpit import jobs
from noctule.cockpit.access import LOOPBACK, AccessCheck, lan_addresses
from noctule.cockpit.backend import Backend
from noctule.cockpit.connection import EXPECTED, sentence_of
from noctule.cockpit.describing import wiring_picture
from noctule.cockpit.folder import SUFFIXES
from noctule.cockpit.websocket import serve_page
from noctule.errors import BadInput
from noctule.progress import silent
from noctule_sim.spec.toml_file import read_toml

MAX_UPLOAD_BYTES = 20 << 20
_MAX_MESSAGE_BYTES = 4 << 20  # a world at its limit of shapes
_PAGE = Path(__file__).with_name("page")
_CLOSING_S = 1


class CockpitServer:
    """It listens from the start, so `address` can be opened at once. With `lan`, other computers reach it too."""

    def __init__(self, backend: Backend, *, lan: bool = False, http_port: int = 0) -> None:
        own = lan_addresses() if lan else []
        if lan and not own:
            raise BadInput("This computer is on no network that a phone could reach; join one, or leave out `lan`.")
        try:
            self._socket = socket.create_server(("" if lan else LOOPBACK, http_port))
        except OSError as error:
            raise BadInput(f"Cannot listen on port {http_port}: {error.strerror}; give another `http_port`.") from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # or a key could wait 40 ms
        token, port = secrets.token_urlsafe(24), self._socket.getsockname()[1]
        self.address, *self.lan_addresses = (f"http://{name}:{port}/{token}/" for name in (LOOPBACK, *own))
        self._backend = backend
        config = uvicorn.Config(
            AccessCheck(_app(backend, token), token, {"localhost", LOOPBACK, *own}),
            ws="websockets-sansio",
            ws_max_size=_MAX_MESSAGE_BYTES,
            ws_per_message_deflate=False,
            lifespan="off",
            proxy_headers=False,
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=_CLOSING_S,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Until Ctrl-C or `close`."""
        with self._socket, self._backend.running():
            self._server.run([self._socket])

    def close(self) -> None:
        self._server.should_exit = True


def _app(backend: Backend, token: str) -> Starlette:
    def download(request: Request) -> Response:
        if (kind := request.path_params["kind"]) not in SUFFIXES:
            raise BadInput(f"The kinds of file are {', '.join(SUFFIXES)}.")
        path = backend.folder.existing(request.path_params["name"], kind)
        return FileResponse(path, filename=path.name, media_type="application/octet-stream")

    def replay(request: Request) -> Response:
        from noctule.cockpit.replay import replay_of

        return JSONResponse(replay_of(backend.folder.existing(request.path_params["name"], "log")))

    def wiring(request: Request) -> Response:
        return Response(wiring_picture(read_toml(backend.robot_path)), media_type="image/png")

    async def fit_plan(request: Request) -> Response:
        name, picture = request.query_params.get("name", "The picture")[:120], bytearray()
        try:
            width_m = float(request.query_params.get("width_m", ""))
        except ValueError:
            raise BadInput("Give the picture's width in metres.") from None
        async for part in request.stream():
            picture += part
            if len(picture) > MAX_UPLOAD_BYTES:
                raise BadInput(f"{name} is over the limit of {MAX_UPLOAD_BYTES >> 20} MiB; scale it down.")
        work = partial(jobs.fit_plan, bytes(picture), name, width_m, backend.robot())
        return JSONResponse(await run_in_threadpool(jobs.run_in_process, work, silent, backend.closing))

    async def stop(request: Request) -> Response:
        """For a page whose socket is down."""
        backend.connection.scheduler.stop()
        return JSONResponse(None)

    def refuse(request: Request, error: Exception) -> Response:
        return JSONResponse({"error": sentence_of(error)}, 400)

    mimetypes.add_type("text/javascript", ".js")  # Windows' registry often says text/plain, which stops a module
    routes = [
        WebSocketRoute("/socket", partial(serve_page, backend)),
        Route("/files/{kind}/{name}", download),
        Route("/replay/{name}", replay),
        Route("/wiring.png", wiring),
        Route("/plan", fit_plan, methods=["POST"]),
        Route("/stop", stop, methods=["POST"]),
        Mount("/", StaticFiles(directory=_PAGE, html=True)),
    ]
    return Starlette(routes=[Mount(f"/{token}", routes=routes)], exception_handlers=dict.fromkeys(EXPECTED, refuse))
