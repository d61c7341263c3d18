import sys

from smolagents import CodeAgent, MCPClient, OpenAIModel

url, steps = sys.argv[1], int(sys.argv[2])
with MCPClient({"url": url, "transport": "streamable-http"}, structured_output=False) as tools:
    # At its step limit, smolagents makes one more call for the answer.
    agent = CodeAgent(tools, OpenAIModel("any"), max_steps=steps - 1, verbosity_level=-1)
    print(agent.run(sys.stdin.read()))
