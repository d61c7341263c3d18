#!/usr/bin/env bash
# Starts an image as the platform does, and checks its card, its user, its contents and its stop.
# Usage: .github/check-image.sh IMAGE evaluator|executor
set -euo pipefail
image=$1
agent=$2

container=$(docker run --detach --cap-drop ALL --security-opt no-new-privileges "$image" \
  --host 0.0.0.0 --port 9009 --card-url http://agent:9009)
trap 'docker logs "$container"; docker rm --force "$container" >/dev/null' EXIT
inside() { docker exec "$container" "$@"; }

inside curl -fsS --retry 30 --retry-delay 1 --retry-all-errors http://127.0.0.1:9009/.well-known/agent-card.json |
  jq --exit-status '(.url | startswith("http://agent:9009")) and (.skills | length > 0)'
test "$(inside id -u)" != 0
inside node -e 'require("/app/node_modules/@napi-rs/canvas").createCanvas(1, 1)'

if [ "$agent" = executor ]; then
  # Amber keeps only these of an image's variables.
  # shellcheck disable=SC2016
  as_on_amber() { inside sh -c 'exec env -i PATH="$PATH" HOME="$HOME" "$@"' sh "$@"; }
  as_on_amber python3 -c 'import Bio, bs4, chess, docx, lxml, matplotlib, openpyxl, pandas, PIL, pptx, requests, scipy, sympy, yt_dlp_ejs'
  for program in chromium tesseract yt-dlp bwrap; do as_on_amber "$program" --version; done
  as_on_amber ffmpeg -version
  # With no capabilities, one of the sandbox's backends must still pass its self-test. Doctor's other checks may fail.
  offline=(HF_HUB_OFFLINE=1 GAIA_SEARCH_PROVIDERS=searxng SEARXNG_URL=http://127.0.0.1:9009)
  { as_on_amber "${offline[@]}" node /app/bin/gaia.js doctor --json || true; } |
    jq --exit-status '[.[] | select(.name == "sandbox" or .name == "python") | .state] == ["ok", "ok"]'
else
  inside touch /data/runs/written /data/cache/written
fi

docker stop "$container"
test "$(docker inspect --format '{{.State.ExitCode}}' "$container")" = 0
