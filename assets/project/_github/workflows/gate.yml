# Fails a pull request whose agent is significantly worse on tasks.csv than that of its base.
name: gate
on: pull_request
permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm install --no-audit --no-fund
      - name: Run both agents and compare them
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: |
          : "${OPENAI_API_KEY:?Add it to the secrets of this repository.}"
          npm start -- --max-cost 2 --out runs/base --config base/gaia.config.ts
          npm start -- --max-cost 2 --out runs/new
          npx gaia compare runs/base runs/new --fail-if-worse
