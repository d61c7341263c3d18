"""Serves a framework's agents on loopback."""

import asyncio
import json
import logging
import socket
from collections.abc import Callable, Mapping

import uvicorn
from starlette.applications import Starlette


def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


def serve(variants: Mapping[str, Callable[[int], Starlette]]) -> None:
    """Each variant makes an application for a port. The URLs are printed as one JSON object."""
    sockets = {name: socket.create_server(("127.0.0.1", 0)) for name in variants}
    ports = {name: listener.getsockname()[1] for name, listener in sockets.items()}
    apps = {name: make(ports[name]) for name, make in variants.items()}
    logging.disable(logging.WARNING)
    print(json.dumps({name: f"http://127.0.0.1:{port}" for name, port in ports.items()}), flush=True)

    async def run() -> None:
        servers = {name: uvicorn.Server(uvicorn.Config(app, log_level="error")) for name, app in apps.items()}
        await asyncio.gather(*(server.serve([sockets[name]]) for name, server in servers.items()))

    asyncio.run(run())
