# Adds a scripted model to docker-compose.yml, for .github/check-compose.sh.
services:
  model:
    image: node:24-bookworm-slim
    command: [node, /model.mts, 0.0.0.0]
    volumes: ["./.github/compose/model.mts:/model.mts:ro"]
    init: true
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:8080')"]
      interval: 2s
  purple:
    depends_on:
      model: { condition: service_healthy }
