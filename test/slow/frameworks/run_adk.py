import asyncio

import shelf
from google.adk import Agent
from google.adk.integrations.openai import OpenAILlm
from google.adk.runners import InMemoryRunner

spans = shelf.record_spans()
agent = Agent(
    name="keeper",
    model=OpenAILlm(model=shelf.MODEL),
    instruction=shelf.INSTRUCTIONS,
    tools=[shelf.look, shelf.wipe_shelf],
)
asyncio.run(InMemoryRunner(agent=agent).run_debug(shelf.PROMPT, quiet=True))
shelf.write_otlp(spans, "adk.json")
