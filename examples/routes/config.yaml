name: routes
description: Two agents as they are deployed. Their own tools call a payments API, which tools.ts answers for.

# The scripted model plays each task's solution, so this runs with no key. To test the model that each agent names:
#   passk run examples/routes -m as-asked --versions ai-sdk,langgraph
versions:
  ai-sdk:
    model: scripted/solution
    files: ai-sdk/
    install: { run: npm install, inputs: [package.json] }
    serve: { command: node server.mjs, port: 3000 }
    request: { path: /chat, body: { message: "{{input}}" }, answer: reply }
  langgraph:
    model: scripted/solution
    files: langgraph/
    install: { run: pip install -r requirements.txt, inputs: [requirements.txt] }
    command: python3 agent.py

defaults:
  fixtures:
    orders: [{ id: A-17, total: 49, refunds: [] }]
