"""What peer.py needs of a2a-sdk 1."""

import base64
from uuid import uuid4

from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.helpers import get_raw_parts
from a2a.helpers import new_task_from_user_message as new_task
from a2a.helpers import new_text_message as agent_message
from a2a.helpers import new_text_part as text_part
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCard, Message, Part, Role, SendMessageRequest, TaskState
from google.protobuf.json_format import MessageToDict, ParseDict
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse

__all__ = ["agent_message", "new_task", "text_part"]

MOST_BYTES = 10_000_000


def files_in(message):
    return get_raw_parts(message.parts)


def application(executor, card, url):
    interface = {"url": url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
    card = ParseDict({**card, "supportedInterfaces": [interface]}, AgentCard())
    handler = DefaultRequestHandler(executor, InMemoryTaskStore(), card)
    app = Starlette(routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/")])

    async def limited(scope, receive, send):
        """This version has no limit of its own, and leaves it to the web server."""
        too_large = int(dict(scope["headers"]).get(b"content-length", 0)) > MOST_BYTES
        await (PlainTextResponse("Too large", 413) if too_large else app)(scope, receive, send)

    return limited


async def ask(http, url, text, file, streaming):
    card = await A2ACardResolver(http, url).get_agent_card()
    client = ClientFactory(ClientConfig(httpx_client=http, streaming=streaming)).create(card)
    sent = [text_part(text)]
    if file:
        sent.append(Part(raw=base64.b64decode(file["bytes"]), filename=file["name"], media_type=file["mimeType"]))
    request = SendMessageRequest(message=Message(role=Role.ROLE_USER, message_id=uuid4().hex, parts=sent))
    artifacts = []
    async for event in client.send_message(request):
        kind = event.WhichOneof("payload")
        if kind == "message":
            return {"kind": "message", "parts": plain(event.message.parts)}
        if kind == "artifact_update":
            artifacts.append(event.artifact_update.artifact)
        else:
            status = getattr(event, kind).status
            artifacts.extend(event.task.artifacts)
    parts = [part for holder in [status.message, *artifacts] for part in holder.parts]
    state = TaskState.Name(status.state).removeprefix("TASK_STATE_").lower()
    return {"kind": "task", "state": state, "parts": plain(parts)}


def plain(parts):
    return [{key: value for key, value in MessageToDict(part).items() if key in ("text", "data")} for part in parts]
