"""Agents built on Strands Agents. The argument is the URL of an OpenAI-compatible endpoint."""

import sys
from functools import partial

from serving import add, serve
from starlette.applications import Starlette
from strands import Agent, tool
from strands.models.openai import OpenAIModel
from strands.multiagent.a2a import A2AServer


def new_agent(_context_id: str) -> Agent:
    model = OpenAIModel(model_id="scripted", client_args={"base_url": sys.argv[1], "api_key": "none"})
    return Agent(name="adder", description="Adds.", model=model, tools=[tool(add)], callback_handler=None)


def application(port: int, *, in_artifacts: bool) -> Starlette:
    server = A2AServer(agent_factory=new_agent, port=port, enable_a2a_compliant_streaming=in_artifacts)
    app: Starlette = server.to_starlette_app()
    return app


serve(
    {
        "default": partial(application, in_artifacts=False),
        "pieces in artifacts": partial(application, in_artifacts=True),
    }
)
