# Runs Claude Code for one user turn: the prompt on standard input, the answer on standard output.
set -eu

export ANTHROPIC_MODEL="$PASSK_MODEL"
export CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1
export CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1
export CLAUDE_CODE_DISABLE_TERMINAL_TITLE=1
# The suite's tools are offered from the start: looking them up would cost steps that no other agent pays.
export ENABLE_TOOL_SEARCH="${ENABLE_TOOL_SEARCH:-false}"
# The trial's limits end it, and time spent waiting for the provider must not.
export API_TIMEOUT_MS=3600000

# Outside a sandbox, Claude Code refuses to skip permissions for root.
[ "$(id -u)" != 0 ] || export IS_SANDBOX=1
set -- --print --dangerously-skip-permissions --disallowedTools WebSearch,WebFetch
if [ -n "${PASSK_HAS_SUITE_TOOLS:-}" ]; then
  set -- "$@" --mcp-config '{"mcpServers":{"passk":{"type":"http","url":"'"$PASSK_MCP_URL"'"}}}'
fi
if [ -n "${PASSK_SYSTEM_PROMPT:-}" ]; then set -- "$@" --append-system-prompt "$PASSK_SYSTEM_PROMPT"; fi
if [ -n "${PASSK_MESSAGES:-}" ]; then set -- "$@" --continue; fi

exec /opt/passk-preset/bin/claude "$@"
