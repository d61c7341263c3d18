"""What peer.py needs of a2a-sdk 0.3."""

import base64
from uuid import uuid4

from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.server.apps import A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCard, FilePart, Message, Part, TextPart
from a2a.utils import new_agent_text_message as agent_message
from a2a.utils import new_task

__all__ = ["agent_message", "new_task"]


def text_part(text):
    return Part(root=TextPart(text=text))


def files_in(message):
    return [base64.b64decode(part.root.file.bytes) for part in message.parts if isinstance(part.root, FilePart)]


def application(executor, card, url):
    handler = DefaultRequestHandler(agent_executor=executor, task_store=InMemoryTaskStore())
    return A2AStarletteApplication(AgentCard(url=url, **card), handler).build()


async def ask(http, url, text, file, streaming):
    card = await A2ACardResolver(http, url).get_agent_card()
    client = ClientFactory(ClientConfig(httpx_client=http, streaming=streaming)).create(card)
    parts = [text_part(text), *([Part(root=FilePart(file=file))] if file else [])]
    async for event in client.send_message(Message(role="user", message_id=uuid4().hex, parts=parts)):
        last = event
    if isinstance(last, Message):
        return {"kind": "message", "parts": plain(last.parts)}
    task = last[0]
    holders = [task.status.message, *(task.artifacts or [])]
    parts = [part for holder in holders if holder for part in holder.parts]
    return {"kind": "task", "state": task.status.state.value, "parts": plain(parts)}


def plain(parts):
    return [part.root.model_dump(include={"text", "data"}) for part in parts]
