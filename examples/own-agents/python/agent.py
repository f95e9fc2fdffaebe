"""An agent with one tool of its own. The OpenAI SDK finds passk's gateway through OPENAI_BASE_URL."""

import json
import subprocess
import sys

from openai import OpenAI

BASH = {
    "type": "function",
    "function": {
        "name": "Bash",
        "description": "Run a shell command",
        "parameters": {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]},
    },
}

client = OpenAI()
messages = [{"role": "user", "content": sys.stdin.read()}]

while True:
    reply = client.chat.completions.create(model="gpt-5.6-sol", messages=messages, tools=[BASH]).choices[0].message
    if not reply.tool_calls:
        print(reply.content or "")
        break
    messages.append(reply)
    for call in reply.tool_calls:
        command = json.loads(call.function.arguments)["command"]
        ran = subprocess.run(["bash", "-c", command], capture_output=True, text=True)
        result = f"{ran.stdout}{ran.stderr}exit status {ran.returncode}"
        messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
