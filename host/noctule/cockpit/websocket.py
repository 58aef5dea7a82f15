"""One page's socket: changes go out, and requests come in."""

import asyncio
import inspect
import json
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from pydantic import ConfigDict, ValidationError, validate_call
from starlette.websockets import WebSocket, WebSocketDisconnect

from noctule.cockpit.access import LOOPBACK
from noctule.cockpit.actions import Actions, Question
from noctule.cockpit.backend import Backend
from noctule.cockpit.connection import sentence_of
from noctule.cockpit.state import Values
from noctule.errors import BadInput

_STAMP_EVERY_S = 0.08  # while no readings come
_REQUESTS: dict[str, Callable[..., object]] = {
    name: validate_call(config=ConfigDict(allow_inf_nan=False))(method)
    for name, method in vars(Actions).items()
    if not name.startswith("_")
}


async def serve_page(backend: Backend, socket: WebSocket) -> None:
    """A request is [number, name, arguments]. It is answered unless its number is 0."""
    await socket.accept()
    actions = Actions(backend, is_local=bool(socket.client and socket.client.host == LOOPBACK))
    answers, has_changes = list[Values](), asyncio.Event()
    listener = partial(asyncio.get_running_loop().call_soon_threadsafe, has_changes.set)
    tasks = set[asyncio.Task[None]]()

    def answer(number: object, **outcome: object) -> None:
        if number:
            answers.append({"number": number, **outcome})
            has_changes.set()

    async def finish(number: object, result: Awaitable[object]) -> None:
        try:
            answer(number, value=await result)
        except Exception as error:
            answer(number, **_refusal(error))

    async def send_changes() -> None:
        changes = backend.state.reader()
        with suppress(WebSocketDisconnect, RuntimeError):  # the second is for a socket that has just closed
            while True:
                has_changes.clear()
                message = {
                    "page": actions.page,
                    "stamp_s": backend.connection.time_s(),
                    "clock_s": time.monotonic(),
                    **changes(),
                    "answers": answers[:],
                }
                answers.clear()
                await socket.send_text(json.dumps(message, separators=(",", ":")))
                with suppress(TimeoutError):
                    await asyncio.wait_for(has_changes.wait(), _STAMP_EVERY_S)

    def run(work: Awaitable[None]) -> None:
        tasks.add(task := asyncio.ensure_future(work))
        task.add_done_callback(tasks.discard)

    backend.state.listeners.add(listener)
    run(send_changes())
    try:
        with suppress(ValueError, TypeError, KeyError):  # what is no request at all closes the socket
            async for number, name, arguments in socket.iter_json():
                try:
                    if name not in _REQUESTS:
                        raise BadInput(f"There is no request {name!r:.40}; reload the page.")
                    result = _REQUESTS[name](actions, **arguments)
                except Exception as error:
                    answer(number, **_refusal(error))
                else:
                    run(finish(number, result)) if inspect.isawaitable(result) else answer(number, value=result)
    finally:
        actions.leave()
        backend.state.listeners.discard(listener)
        for task in tuple(tasks):
            task.cancel()


def _refusal(error: Exception) -> Values:
    if isinstance(error, Question):
        return {"error": sentence_of(error), "question": {"title": error.title, "verb": error.verb}}
    if isinstance(error, ValidationError):
        problem = error.errors()[0]
        return {"error": f"{'.'.join(map(str, problem['loc']))} is wrong: {problem['msg']}."}
    return {"error": sentence_of(error)}
