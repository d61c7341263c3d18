"""A peer built on the installed a2a-sdk.

`peer.py ask` sends each JSON request of standard input, and prints the replies.
`peer.py serve` prints its URL, and serves one purple for each way of replying at /WAY/streaming and /WAY/polled.
"""

import asyncio
import json
import logging
import re
import socket
import sys
from importlib import import_module, metadata

import httpx
import uvicorn
from a2a.server.agent_execution import AgentExecutor
from a2a.server.tasks import TaskUpdater
from starlette.applications import Starlette
from starlette.routing import Mount

sdk = import_module("sdk_0_3" if metadata.version("a2a-sdk").startswith("0.") else "sdk_1")

WAYS = ["message", "artifact", "chunks", "status", "slow", "failing"]
SLOW_SECONDS = 5


class Purple(AgentExecutor):
    """Answers "Question 3?" with gold-3, and a question that has a file with the file's size."""

    def __init__(self, way):
        self.way = way

    async def execute(self, context, event_queue):
        files = sdk.files_in(context.message)
        answer = len(files[0]) if files else "gold-" + re.search(r"Question (\d+)", context.get_user_input())[1]
        reply = f"So it is <answer>{answer}</answer>"
        if self.way == "message":
            return await event_queue.enqueue_event(sdk.agent_message(reply))

        task = sdk.new_task(context.message)
        await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)

        def saying(text):
            return updater.new_agent_message([sdk.text_part(text)])

        await updater.start_work(saying("Perhaps <answer>wrong</answer>"))
        if self.way == "failing":
            return await updater.failed(saying("Out of luck."))
        if self.way == "status":
            return await updater.complete(saying(reply))
        if self.way == "slow":
            await asyncio.sleep(SLOW_SECONDS)
        size = 3 if self.way == "chunks" else len(reply)
        for at in range(0, len(reply), size):
            await updater.add_artifact([sdk.text_part(reply[at : at + size])], artifact_id="answer", append=at > 0)
        await updater.complete(saying("Done"))

    async def cancel(self, context, event_queue):
        raise NotImplementedError("The platform's templates refuse to cancel.")


def mount(base, way, streaming):
    card = {
        "name": way,
        "description": "A test purple.",
        "version": "1",
        "capabilities": {"streaming": streaming},
        "defaultInputModes": ["text/plain"],
        "defaultOutputModes": ["text/plain"],
        "skills": [{"id": "answer", "name": "Answer", "description": "Answers.", "tags": ["test"]}],
    }
    path = f"/{way}/{'streaming' if streaming else 'polled'}"
    return Mount(path, sdk.application(Purple(way), card, f"{base}{path}/"))


def serve():
    door = socket.create_server(("127.0.0.1", 0))
    base = f"http://127.0.0.1:{door.getsockname()[1]}"
    app = Starlette(routes=[mount(base, way, streaming) for way in WAYS for streaming in (True, False)])
    # The SDK logs each refusal that the tests provoke, with a stack.
    logging.disable()
    print(base, flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([door])


async def ask():
    async with httpx.AsyncClient(timeout=100, trust_env=False) as http:
        replies = [
            await sdk.ask(http, each["url"], each["text"], each.get("file"), each["streaming"])
            for each in json.load(sys.stdin)
        ]
    print(json.dumps(replies))


if sys.argv[1] == "serve":
    serve()
else:
    asyncio.run(ask())
