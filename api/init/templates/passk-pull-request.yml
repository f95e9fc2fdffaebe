# Holds each pull request to the suite's baseline, with only as many trials as the verdict needs.
# The job fails where the gate is RED or the run is incomplete.
# Set the repository variable PASSK_PACKAGE to passk's git URL or package file, and add your provider's key as a secret.
name: passk

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: passk-${{ github.ref }}
  cancel-in-progress: true

env:
  SUITE: __SUITE__

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          # A pull request's merge commit has the base branch as its first parent, which --against HEAD^1 needs.
          fetch-depth: 2
          persist-credentials: false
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
      # To need no baseline.json, replace it with: --versions NAME --against HEAD^1
      - name: Run until the verdict is known
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: passk run "$SUITE" --pinned --decide --markdown passk-report.md --junit passk-junit.xml
      - name: Post the report, or update the comment that has it
        if: ${{ !cancelled() && hashFiles('passk-report.md') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.number }}
        run: |
          cat passk-report.md >> "$GITHUB_STEP_SUMMARY"
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith("## passk:"))) | .id'
          comment=$(gh api --paginate "$issues/$PULL_REQUEST/comments" --jq "$ours" | tail -n 1)
          if [ -n "$comment" ]; then
            gh api --silent --method PATCH "$issues/comments/$comment" --field body=@passk-report.md
          else
            gh api --silent "$issues/$PULL_REQUEST/comments" --field body=@passk-report.md
          fi
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: passk-gate
          path: passk-junit.xml
