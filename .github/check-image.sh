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
inside test ! -e /app/node_modules/node-llama-cpp
inside node -e 'require("/app/node_modules/@napi-rs/canvas").createCanvas(1, 1)'

if [ "$agent" = executor ]; then
  inside /opt/venv/bin/python -c 'import Bio, bs4, chess, docx, matplotlib, openpyxl, pandas, pptx, pypdf, scipy, sympy'
  for program in chromium tesseract yt-dlp bwrap; do inside "$program" --version; done
  inside ffmpeg -version
  # With no capabilities, one of the sandbox's backends must still pass its self-test.
  inside node --input-type=module -e '
    const { checkSandbox } = await import("/app/dist/sandbox/check.js");
    const checks = await checkSandbox(process.env);
    console.log(checks);
    process.exit(checks.every(({ state }) => state === "ok") ? 0 : 1);'
else
  inside touch /data/runs/written /data/cache/written
fi

docker stop "$container"
test "$(docker inspect --format '{{.State.ExitCode}}' "$container")" = 0
