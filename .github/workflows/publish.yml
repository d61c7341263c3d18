name: Test and publish

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      - uses: mamba-org/setup-micromamba@v2
      # Ubuntu refuses the user namespaces that bubblewrap and Chromium need.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  compose:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - name: Run a scenario through docker compose up, against a scripted model
        run: .github/check-compose.sh

  images:
    needs: [test, compose]
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: read
      packages: write
    strategy:
      matrix:
        agent: [evaluator, executor]
    env:
      AGENT: ${{ matrix.agent }}
    steps:
      - uses: actions/checkout@v5
      - name: Build
        run: |
          docker build --platform linux/amd64 --file "Dockerfile.gaia-$AGENT" --tag candidate \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
      - name: Start it and check its card
        run: .github/check-image.sh candidate "$AGENT"
      - name: Publish the image that was checked
        if: github.event_name != 'pull_request'
        env:
          TOKEN: ${{ secrets.GITHUB_TOKEN }}
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/gaia-$AGENT"
          tags=("sha-${GITHUB_SHA::7}")
          if [ "$GITHUB_REF" = refs/heads/main ]; then tags+=(latest); fi
          if [ "$GITHUB_REF_TYPE" = tag ]; then tags+=("$GITHUB_REF_NAME"); fi
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          for tag in "${tags[@]}"; do
            docker tag candidate "$image:$tag"
            docker push "$image:$tag"
            echo "Published $image:$tag" >>"$GITHUB_STEP_SUMMARY"
          done
