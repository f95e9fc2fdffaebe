name: coding
description: Small programming jobs in Python, JavaScript, TypeScript and the shell, graded by hidden tests.
trials: 3

# The scripted version follows each task's solution. To try a real model on the same prompt:
#   passk run examples/coding -m anthropic/claude-sonnet-5-5
versions:
  reference:
    model: scripted/solution
    system_prompt: You are a programmer working in a sandbox with no network. Test your work before you finish.

defaults:
  constraints: { max_steps: 30, max_seconds: 300 }
