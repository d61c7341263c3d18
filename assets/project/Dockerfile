# Your agent as an AgentBeats purple.
ARG BASE=node:24-bookworm-slim
FROM ${BASE}
# The platform's health check runs curl inside the container, and tini reaps what Chromium and Python leave behind.
RUN apt-get update \
  && apt-get install -y --no-install-recommends \
    bubblewrap ca-certificates chromium curl ffmpeg fonts-dejavu-core python3 python3-venv tesseract-ocr tini \
  && rm -rf /var/lib/apt/lists/*
RUN python3 -m venv /opt/venv \
  && /opt/venv/bin/pip install --no-cache-dir lxml matplotlib numpy openpyxl pandas pillow requests scipy sympy
WORKDIR /app
COPY . .
RUN npm install --omit=dev --no-audit --no-fund
# The platform keeps no other variable of the image than PATH, HOME and TMPDIR.
ENV PATH=/opt/venv/bin:$PATH
USER node
EXPOSE 9009
ENTRYPOINT ["tini", "-s", "--", "/app/node_modules/.bin/gaia", "purple", "--config", "/app/gaia.config.ts", "--strategy", "checked"]
CMD ["--host", "0.0.0.0", "--port", "9009"]
