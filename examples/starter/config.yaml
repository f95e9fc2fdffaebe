trials: 3

versions:
  # A scripted model that follows each task's solution, so the suite runs with no key.
  reference: { model: scripted/solution }
  # Put your own agent in its place:
  # current: { model: anthropic/claude-sonnet-5-5, system_prompt: "You are a careful assistant." }
  # mine: { model: openai/gpt-5.6-sol, command: python3 agent.py, files: agent/ }

defaults:
  constraints: { max_steps: 20, max_seconds: 120 }
