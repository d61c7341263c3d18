"""Agents built on Google's ADK. The argument is the URL of a Gemini endpoint."""

import sys
from functools import partial
from typing import Any

from google.adk.a2a.converters.request_converter import (
    convert_a2a_request_to_agent_run_request,
)
from google.adk.a2a.executor.a2a_agent_executor import A2aAgentExecutor
from google.adk.a2a.executor.config import A2aAgentExecutorConfig
from google.adk.a2a.utils.agent_to_a2a import to_a2a
from google.adk.agents import LlmAgent
from google.adk.agents.run_config import StreamingMode
from google.adk.models import Gemini
from serving import add, serve
from starlette.applications import Starlette


def application(port: int, *, newer: bool, partial_replies: bool) -> Starlette:
    def convert(*request: Any) -> Any:
        run = convert_a2a_request_to_agent_run_request(*request)
        if partial_replies and run.run_config:
            run.run_config.streaming_mode = StreamingMode.SSE
        return run

    config = A2aAgentExecutorConfig(request_converter=convert)
    agent = LlmAgent(name="adder", model=Gemini(model="gemini-scripted", base_url=sys.argv[1]), tools=[add])
    app: Starlette = to_a2a(
        agent,
        host="127.0.0.1",
        port=port,
        agent_executor_factory=lambda runner: A2aAgentExecutor(runner=runner, config=config, force_new_version=newer),
    )
    return app


serve(
    {
        "default": partial(application, newer=False, partial_replies=False),
        "default, in pieces": partial(application, newer=False, partial_replies=True),
        "newer executor": partial(application, newer=True, partial_replies=False),
        "newer executor, in pieces": partial(application, newer=True, partial_replies=True),
    }
)
