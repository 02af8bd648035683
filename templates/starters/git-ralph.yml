# Runs git ralph sessions, one job each, and delivers them as pull requests.
#
# Under Settings > Secrets and variables > Actions, set:
#   variable GIT_RALPH_SOURCE  what pip installs git ralph from, such as git+https://HOST/OWNER/REPO@COMMIT
#   variable GIT_RALPH_AGENT   the npm package of the agent CLI, if it is not Claude Code
#   secret ANTHROPIC_API_KEY, CODEX_API_KEY or GEMINI_API_KEY
#   secret GIT_RALPH_TOKEN     optional; pushes with the default token do not start your other workflows
# Under Settings > Actions > General, let Actions create pull requests.
#
# The jobs run the commands that sessions pin: whoever can push to this repository can use these secrets.
name: git ralph

on:
  workflow_dispatch:
    inputs:
      session:
        description: Resume only this session. By default, all that have stopped with work left.
        type: string
      epic:
        description: Start or resume the ready specs of this epic.
        type: string
  # schedule:
  #   - cron: "0 2 * * *"

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  SOURCE: ${{ vars.GIT_RALPH_SOURCE }}

jobs:
  plan:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    outputs:
      sessions: ${{ steps.choose.outputs.sessions }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0

      - name: Install git ralph
        run: |
          python3 -m venv "$RUNNER_TEMP/ralph"
          "$RUNNER_TEMP/ralph/bin/pip" install --quiet "${SOURCE:?Set the repository variable GIT_RALPH_SOURCE}"
          mkdir -p "$RUNNER_TEMP/bin"
          ln -sf "$RUNNER_TEMP/ralph/bin/git-ralph" "$RUNNER_TEMP/bin/"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
          git config --global user.name "github-actions[bot]"
          git config --global user.email "41898282+github-actions[bot]@users.noreply.github.com"

      - name: Choose the sessions
        id: choose
        env:
          SESSION: ${{ inputs.session }}
          EPIC: ${{ inputs.epic }}
        run: |
          git ralph fetch ${SESSION:+--name "$SESSION"}
          {
            git ralph list --json | jq --arg session "$SESSION" --arg epic "$EPIC" '.[]
              | select(.kind == "session")
              | select(.name == $session or ($session + $epic == "" and .state == "stopped"))
              | {name, start: ["start", "--name", .name]}'
            git ralph list --ready --json | jq --arg epic "$EPIC" '.[]
              | select(.epic == $epic)
              | {name, start: (.start + ["--quick"])}' # nobody is here to approve its documents
          } | jq --slurp --raw-output '"sessions=" + (unique_by(.name) | tojson)' | tee -a "$GITHUB_OUTPUT"

  work:
    name: ${{ matrix.session.name }}
    needs: plan
    if: needs.plan.outputs.sessions != '[]'
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    permissions:
      contents: write
      pull-requests: write
    strategy:
      fail-fast: false
      matrix:
        session: ${{ fromJSON(needs.plan.outputs.sessions) }}
    # One job for each session, across all runs. The next waits, and then fetches what this one pushed.
    concurrency:
      group: git-ralph-${{ matrix.session.name }}
      cancel-in-progress: false
    env:
      NAME: ${{ matrix.session.name }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          token: ${{ secrets.GIT_RALPH_TOKEN || github.token }}

      - name: Install git ralph
        run: |
          python3 -m venv "$RUNNER_TEMP/ralph"
          "$RUNNER_TEMP/ralph/bin/pip" install --quiet "${SOURCE:?Set the repository variable GIT_RALPH_SOURCE}"
          mkdir -p "$RUNNER_TEMP/bin"
          ln -sf "$RUNNER_TEMP/ralph/bin/git-ralph" "$RUNNER_TEMP/bin/"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
          git config --global user.name "github-actions[bot]"
          git config --global user.email "41898282+github-actions[bot]@users.noreply.github.com"

      - name: Install the agent and the sandbox
        env:
          AGENT: ${{ vars.GIT_RALPH_AGENT || '@anthropic-ai/claude-code' }}
        run: |
          npm install --global "$AGENT"
          sudo apt-get update -q
          sudo apt-get install -qy bubblewrap socat
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0

      # Install what the project's tests need here.

      - name: Run the session
        timeout-minutes: 320
        env:
          START: ${{ toJSON(matrix.session.start) }}
          GH_TOKEN: ${{ secrets.GIT_RALPH_TOKEN || github.token }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          CODEX_API_KEY: ${{ secrets.CODEX_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
        run: |
          git ralph fetch
          # A job that waited for its turn may find the session closed.
          if git ralph list --json | jq --exit-status --arg name "$NAME" \
            'any(.name == $name and (.state | IN("merged", "applied", "cancelled")))' > /dev/null; then
            exit 0
          fi
          start=()
          while IFS= read -r -d '' word; do start+=("$word"); done < <(jq --join-output '.[] + "\u0000"' <<< "$START")
          git ralph "${start[@]}" --trust --finish pr --max-time 5h

      - name: Push the state back
        if: always()
        timeout-minutes: 10
        run: |
          if git rev-parse --quiet --verify "refs/ralph/$NAME/state" > /dev/null; then
            git ralph stop --now --name "$NAME"
            git ralph push --name "$NAME"
          fi
