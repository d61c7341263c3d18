export default {
  agents: {
    smolagents: { command: ["smol/bin/python", "smol.py", "{mcp_url}", "{max_steps}"] },
    codex: {
      // Codex's own sandbox is off, since it runs in ours.
      command: ["codex", "exec", "--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox"],
      stateTemplate: "codex",
      env: ["CODEX_HOME={state}"],
    },
    claude: {
      command: [
        ...["claude", "--print", "--bare", "--model", "{model}"],
        ...["--mcp-config", '{"mcpServers": {"gaia": {"type": "http", "url": "{mcp_url}"}}}'],
        ...["--tools", "Bash,Read", "--allowedTools", "Bash,Read,mcp__gaia"],
      ],
      env: ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"],
    },
    pi: {
      command: ["pi", "--print", "--offline", "--provider", "gaia", "--model", "{model}"],
      stateTemplate: "pi",
      env: ["PI_CODING_AGENT_DIR={state}"],
    },
  },
};
