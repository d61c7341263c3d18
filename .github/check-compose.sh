#!/usr/bin/env bash
# Brings docker-compose.yml up against a scripted model, and runs its scenario on the practice set.
set -euo pipefail
cd "$(dirname "$0")/.."
export COMPOSE_FILE=docker-compose.yml:.github/compose/model.yml
export OPENAI_BASE_URL=http://model:8080/v1 OPENAI_MODEL=scripted GAIA_DATASET=practice
trap 'docker compose logs; docker compose down' EXIT

docker compose up --build --detach --wait --wait-timeout 180 green purple
for port in 9001 9002; do curl -fsS "http://127.0.0.1:$port/.well-known/agent-card.json" | jq --exit-status .name; done
docker compose run --rm scenario
# The script knows only the first task.
jq --exit-status '.results[0] | .complete and .errors == 0 and .task_results[0].is_correct' output/results.json
