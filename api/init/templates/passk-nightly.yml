# The whole suite, every night. The job fails where the gate is RED or the run is incomplete.
# Set the repository variable PASSK_PACKAGE to passk's git URL or package file, and add your provider's key as a secret.
name: passk nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  SUITE: __SUITE__

jobs:
  full:
    runs-on: ubuntu-latest
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install passk
        env:
          PASSK_PACKAGE: ${{ vars.PASSK_PACKAGE }}
        run: |
          npm install --prefix "$RUNNER_TEMP/passk" "${PASSK_PACKAGE:?Set this repository variable to a git URL or package file}"
          echo "$RUNNER_TEMP/passk/node_modules/.bin" >> "$GITHUB_PATH"
      # Temporal and MinIO run as containers on the runner's Docker, unless the runner has conda.
      - name: Start the services
        run: passk up
      # --pinned runs the version that baseline.json was pinned from.
      - name: Run every task
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: passk run "$SUITE" --pinned --markdown "$GITHUB_STEP_SUMMARY" --junit passk-junit.xml --html passk-report.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: passk-nightly
          path: |
            passk-junit.xml
            passk-report.html
            ${{ env.SUITE }}/results/results.jsonl
