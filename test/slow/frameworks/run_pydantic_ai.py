import shelf
from pydantic_ai import Agent

spans = shelf.record_spans()
Agent.instrument_all()
agent = Agent(f"openai:{shelf.MODEL}", instructions=shelf.INSTRUCTIONS, tools=[shelf.look, shelf.wipe_shelf])
agent.run_sync(shelf.PROMPT)
shelf.write_otlp(spans, "pydantic-ai.json")
