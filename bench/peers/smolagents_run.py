"""One smolagents agent on one task. Usage: smolagents_run.py JOB. Prints its reply and what it spent, as JSON."""

import json
import os
import sys
import threading
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import smolagents

with open(sys.argv[1], encoding="utf-8") as file:
    job = json.load(file)
outcome = {"reply": None, "error": "Out of time.", "promptTokens": 0}


class OurTool(smolagents.Tool):
    output_type = "string"
    skip_forward_signature_validation = True

    def __init__(self, spec):
        self.name, self.description = spec["name"], spec["description"]
        required = spec["parameters"].get("required", [])
        self.inputs = {
            name: {"type": field.get("type", "string"), "description": field.get("description", name)}
            | ({} if name in required else {"nullable": True})
            for name, field in spec["parameters"]["properties"].items()
        }
        super().__init__()

    def forward(self, *values, **named):
        arguments = json.dumps(dict(zip(self.inputs, values)) | named)
        connection = HTTPConnection(urlsplit(job["toolsUrl"]).netloc)
        connection.request("POST", "/", json.dumps({"id": "call", "name": self.name, "arguments": arguments}))
        return connection.getresponse().read().decode()


def object_schema(properties, required):
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def call_schema(tool):
    fields = {name: {"type": "string" if field["type"] == "any" else field["type"]} for name, field in tool.inputs.items()}
    required = [name for name, field in tool.inputs.items() if not field.get("nullable")]
    return object_schema({"name": {"const": tool.name}, "arguments": object_schema(fields, required)}, ["name", "arguments"])


class Model(smolagents.OpenAIModel):
    """Where the endpoint has no tool calls, a schema binds the reply to a valid call, as it does for our agent."""

    def generate(self, messages, tools_to_call_from=None, **options):
        if tools_to_call_from and job["model"]["tool_calls"] == "schema":
            schema = {"anyOf": [call_schema(tool) for tool in tools_to_call_from]}
            options["response_format"] = {"type": "json_schema", "json_schema": {"name": "call", "schema": schema}}
            tools_to_call_from = None
        reply = super().generate(messages, tools_to_call_from=tools_to_call_from, **options)
        outcome["promptTokens"] += reply.token_usage.input_tokens
        return reply


model = Model(
    job["model"]["name"],
    api_base=job["baseUrl"],
    api_key="none",
    flatten_messages_as_text=True,
    extra_body=job["model"]["sampling"],
)
tools = [OurTool(spec) for spec in job["tools"]]
agent = getattr(smolagents, job["kind"])(tools=tools, model=model, max_steps=job["maxSteps"], verbosity_level=-1)
# Both kinds end by calling final_answer, and our request for tags would lead them away from it.
text = job["text"].replace("End with the answer alone in <answer></answer> tags.", "Give final_answer the answer alone.")
text += "".join(f"\n\nAttached file, to be read with read_file: {name}" for name in job["files"])


def solve():
    try:
        outcome["reply"] = str(agent.run(text))
    except Exception as error:
        outcome["error"] = str(error)


started = time.monotonic()
solver = threading.Thread(target=solve, daemon=True)
solver.start()
solver.join(job["timeout"])
print("\n" + json.dumps(outcome | {"seconds": time.monotonic() - started}), flush=True)
# A call that is still running must not hold the model while the next task's clock runs.
os._exit(0)
