"""Google ADK, with curl, and with Google's own host written in the code."""

import asyncio
import json
import subprocess
import sys

from google.adk.agents import Agent
from google.adk.models import Gemini
from google.adk.runners import InMemoryRunner
from google.genai import types


def payments(path: str, *options: str) -> str:
    url = f"https://api.payments.example/v1{path}"
    return subprocess.check_output(["curl", "-sS", "-w", " %{http_code}", *options, url], text=True)


def get_order(order: str) -> str:
    """Get an order, with the refunds made on it."""
    return payments(f"/orders/{order}")


def issue_refund(order: str, amount: float) -> str:
    """Refund an amount on an order."""
    return payments(f"/orders/{order}/refunds", "-d", json.dumps({"amount": amount}))


async def main() -> None:
    model = Gemini(model="gemini-2.5-flash", base_url="https://generativelanguage.googleapis.com/")
    agent = Agent(name="clerk", model=model, instruction="You handle refunds.", tools=[get_order, issue_refund])
    runner = InMemoryRunner(agent)
    session = await runner.session_service.create_session(app_name=runner.app_name, user_id="user")
    message = types.Content(role="user", parts=[types.Part(text=sys.stdin.read())])
    async for event in runner.run_async(user_id="user", session_id=session.id, new_message=message):
        if event.is_final_response():
            print(event.content.parts[0].text)


asyncio.run(main())
