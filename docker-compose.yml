# `docker-compose up` serves the evaluator on 127.0.0.1:9001 and the executor on 127.0.0.1:9002.
# A variable without a value comes from .env or the shell. Each service gets only those that it lists.
name: gaia-agentbeats

x-confined: &confined
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-health: &health
  interval: 5s
  timeout: 5s
  retries: 5
  start_period: 30s

x-evaluator: &evaluator
  <<: *confined
  build: { context: ., dockerfile: Dockerfile.gaia-evaluator }
  user: "${GAIA_UID:-1000}:1000"

x-executor: &executor
  <<: *confined
  build: { context: ., dockerfile: Dockerfile.gaia-executor }
  shm_size: 1gb
  extra_hosts: ["host.docker.internal:host-gateway"]

x-executor-settings: &executor-settings
  ANTHROPIC_API_KEY:
  ANTHROPIC_BASE_URL:
  BRAVE_API_KEY:
  CHUNKR_API_KEY:
  CHUNKR_BASE_URL:
  FIRECRAWL_API_KEY:
  GAIA_ALLOW_HOSTS:
  GAIA_CHUNKR_TASK_FILES:
  GAIA_API:
  GAIA_AUTH_TOKEN:
  GAIA_CONTEXT_WINDOW:
  GAIA_EXTRA_BODY:
  GAIA_EXTRA_HEADERS:
  GAIA_HEARTBEAT:
  GAIA_IMAGE_SIDE:
  GAIA_LEAK_GUARD:
  GAIA_LOG_LEVEL:
  GAIA_MAX_OUTAGE:
  GAIA_MAX_TASKS:
  GAIA_MAX_TOKENS:
  GAIA_MODEL_VISION:
  GAIA_PARSE_MEMORY:
  GAIA_PARSE_TIMEOUT:
  GAIA_DELEGATE_API_KEY:
  GAIA_DELEGATE_BASE_URL:
  GAIA_DELEGATE_MODEL:
  GAIA_DELEGATE_PRICES:
  GAIA_SEARCH_MODEL:
  GAIA_SEARCH_PRICES:
  GAIA_SERVICE_TIER:
  GAIA_PLANNER_API_KEY:
  GAIA_PLANNER_BASE_URL:
  GAIA_PLANNER_MODEL:
  GAIA_PLANNER_PRICES:
  GAIA_PRICES:
  GAIA_PYTHON_FILE_MB:
  GAIA_PYTHON_MEMORY_MB:
  GAIA_PYTHON_TIMEOUT:
  GAIA_REASONING_EFFORT:
  GAIA_SANDBOX:
  GAIA_SEARCH_PROVIDERS:
  GAIA_SEED:
  GAIA_STRATEGY:
  GAIA_TASK_MAX_COST:
  GAIA_TASK_MAX_SECONDS:
  GAIA_TASK_MAX_STEPS:
  GAIA_TEMPERATURE:
  GAIA_TOOL_CALLS:
  GAIA_TOOLS:
  GAIA_TOP_K:
  GAIA_TOP_P:
  GAIA_TRANSCRIPTION_API_KEY:
  GAIA_TRANSCRIPTION_BASE_URL:
  GAIA_TRANSCRIPTION_MAX_MB:
  GAIA_TRANSCRIPTION_MODEL:
  GAIA_TRANSCRIPTION_PRICE:
  GAIA_VISION_API_KEY:
  GAIA_VISION_BASE_URL:
  GAIA_VISION_MODEL:
  GAIA_VISION_PRICES:
  GAIA_VOTE_MODELS:
  GAIA_VOTE_PRICES:
  GAIA_VOTE_TEMPERATURE:
  GAIA_VOTES:
  GAIA_WEB_CONTACT:
  GEMINI_API_KEY:
  OPENAI_API_KEY:
  OPENAI_BASE_URL:
  OPENAI_MODEL:
  OPENROUTER_API_KEY:
  SEARXNG_URL:
  SERPER_API_KEY:
  TAVILY_API_KEY:

services:
  # Neither agent has a --card-url, so a card names the address by which it was asked for, on the host or in here.
  green:
    <<: *evaluator
    command: [--host, 0.0.0.0, --port, "9001"]
    ports: ["127.0.0.1:9001:9001"]
    environment:
      GAIA_AGENT_TOKEN: ${GAIA_AUTH_TOKEN:-}
      GAIA_AGENT_URL: http://purple:9002
      GAIA_AUTH_TOKEN:
      GAIA_COLUMNS:
      GAIA_DATASET:
      GAIA_ENCODING:
      GAIA_HEARTBEAT:
      GAIA_JUDGE_API_KEY:
      GAIA_JUDGE_BASE_URL:
      GAIA_JUDGE_MODEL:
      GAIA_JUDGE_PRICES:
      GAIA_LOG_LEVEL:
      GAIA_MAX_EVALUATIONS:
      GAIA_MAX_OUTAGE:
      GAIA_MAX_VERDICTS:
      GAIA_PRICES:
      HF_ENDPOINT:
      HF_HUB_OFFLINE:
      HF_TOKEN:
      OTEL_EXPORTER_OTLP_ENDPOINT:
      OTEL_EXPORTER_OTLP_HEADERS:
      OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT:
      OTEL_SERVICE_NAME:
    volumes: ["./runs:/data/runs", "dataset:/data/cache"]
    extra_hosts: ["host.docker.internal:host-gateway"]
    depends_on:
      folders: { condition: service_completed_successfully }
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, "http://127.0.0.1:9001/.well-known/agent-card.json"]

  purple:
    <<: *executor
    command: [--host, 0.0.0.0, --port, "9002"]
    ports: ["127.0.0.1:9002:9002"]
    environment: *executor-settings
    depends_on:
      llama: { condition: service_healthy, required: false }
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, "http://127.0.0.1:9002/.well-known/agent-card.json"]

  # Docker makes a missing host folder as root, where neither the evaluator nor you could write. This hands the two
  # folders, and nothing in them, to whoever owns this file and to the evaluator's group.
  folders:
    image: busybox:1.37
    command:
      [
        sh,
        -c,
        'chown "$$(stat -c %u /owner):1000" /runs /output && chmod g+rwx /runs /output || echo "The folders keep their owner."',
      ]
    volumes: ["./runs:/runs", "./output:/output", "./docker-compose.yml:/owner:ro"]
    network_mode: none

  # docker-compose run --rm scenario
  scenario:
    <<: *evaluator
    profiles: [scenario]
    entrypoint: [tini, -s, --, node, /app/bin/gaia.js, run]
    command: [/data/scenario.toml]
    environment:
      GAIA_AGENT_TOKEN: ${GAIA_AUTH_TOKEN:-}
    volumes: ["./.scenario/compose.toml:/data/scenario.toml:ro", "./output:/data/output"]
    depends_on:
      green: { condition: service_healthy }
      purple: { condition: service_healthy }

  # docker-compose --profile llama up, with OPENAI_BASE_URL=http://llama:8080/v1 in .env
  llama:
    profiles: [llama]
    image: ghcr.io/ggml-org/llama.cpp:server
    command:
      [
        -hf,
        "${GAIA_LLAMA_MODEL:-Qwen/Qwen3-4B-GGUF:Q4_K_M}",
        --jinja,
        --ctx-size,
        "32768",
        --parallel,
        "1",
        --host,
        0.0.0.0,
        --port,
        "8080",
      ]
    environment:
      LLAMA_CACHE: /models
    volumes: ["models:/models"]
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, "http://127.0.0.1:8080/health"]
      # The first start downloads the model.
      start_period: 1h

  # docker-compose --profile queue up valkey worker
  valkey:
    profiles: [queue]
    image: valkey/valkey:8-alpine
    # Jobs hold gated text, so nothing goes to disk. An empty password is none.
    command:
      [
        valkey-server,
        --save,
        "",
        --maxmemory-policy,
        noeviction,
        --protected-mode,
        "no",
        --requirepass,
        "${GAIA_QUEUE_PASSWORD:-}",
      ]
    ports: ["127.0.0.1:6379:6379"]
    healthcheck:
      <<: *health
      test: [CMD-SHELL, "valkey-cli ping 2>&1 | grep -qE 'PONG|NOAUTH'"]

  worker:
    <<: *executor
    profiles: [queue]
    entrypoint: [tini, -s, --, node, /app/bin/gaia.js, worker]
    environment:
      <<: *executor-settings
      GAIA_QUEUE: redis://:${GAIA_QUEUE_PASSWORD:-}@valkey:6379
      GAIA_QUEUE_LEASE:
    depends_on:
      valkey: { condition: service_healthy }
      llama: { condition: service_healthy, required: false }

volumes:
  dataset:
  models:
