"""inspect-ai on the scripted tasks. Usage: inspect_run.py TASKS BASE_URL CONCURRENCY TOOL. Prints how many were right."""

import sys

from inspect_ai import Task, eval
from inspect_ai.dataset import FieldSpec, json_dataset
from inspect_ai.scorer import pattern
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import tool

tasks, base_url, concurrency = sys.argv[1], sys.argv[2], int(sys.argv[3])


@tool
def python_calculator():
    async def execute(expression: str) -> str:
        """Evaluate a Python maths expression.

        Args:
            expression: The expression.
        """
        # Only the benchmark's own script writes these, so the peer pays for no sandbox or worker.
        return str(__builtins__.eval(expression, {"__builtins__": {}}))

    return execute


@tool
def read_record():
    line = 'The harbour’s log says: "calm water, light wind", as it did the day before.\n'

    async def execute(key: int, step: int) -> str:
        """Read a record.

        Args:
            key: Its key.
            step: The number of this step.
        """
        last = f"\nstep {step} gives key {(key * 7 + 3) % 1_000_003}."
        return f"Record {key}\n{line * (24_000 // 70)}"[: 24_000 - len(last)] + last

    return execute


task = Task(
    dataset=json_dataset(tasks, FieldSpec(id="task_id", input="Question", target="Final answer")),
    solver=[use_tools(read_record() if sys.argv[4] == "records" else python_calculator()), generate()],
    scorer=pattern(r"<answer>(.*)</answer>"),
)
# Its quickest settings that still keep a log of every sample, as we do.
[log] = eval(
    task,
    model="openai-api/bench/scripted",
    model_base_url=base_url,
    model_args={"api_key": "none"},
    max_connections=concurrency,
    max_samples=concurrency,
    max_tool_output=100_000,
    display="none",
    log_realtime=False,
    log_buffer=500,
)
if log.status != "success":
    sys.exit(str(log.error))
print(round(log.results.scores[0].metrics["accuracy"].value * log.results.completed_samples))
