name: own-agents
description: Two small agents, each on its vendor's SDK, with no passk code in them.

# The scripted model plays each task's solution, so this runs with no key. To try real models under one agent:
#   passk run examples/own-agents --versions python -m openai/gpt-5.6-sol -m anthropic/claude-sonnet-5-5
versions:
  python:
    model: scripted/solution
    files: python/
    install: pip install -r requirements.txt
    command: python3 "$PASSK_AGENT_DIR/agent.py"
  typescript:
    model: scripted/solution
    files: typescript/
    install: npm install && npm run build
    command: node "$PASSK_AGENT_DIR/agent.js"
