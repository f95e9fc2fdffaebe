"""OpenAI Agents, with aiohttp and a form body, and with OpenAI's own host written in the code."""

import sys

import aiohttp
from agents import Agent, Runner, function_tool, set_default_openai_client
from openai import AsyncOpenAI

API = "https://api.payments.example/v1"


@function_tool
async def get_order(order: str) -> str:
    """Get an order, with the refunds made on it."""
    async with aiohttp.request("GET", f"{API}/orders/{order}") as response:
        return f"{response.status} {await response.text()}"


@function_tool
async def issue_refund(order: str, amount: float) -> str:
    """Refund an amount on an order."""
    async with aiohttp.request("POST", f"{API}/orders/{order}/refunds", data={"amount": str(amount)}) as response:
        return f"{response.status} {await response.text()}"


set_default_openai_client(AsyncOpenAI(base_url="https://api.openai.com/v1"))
agent = Agent(name="Clerk", instructions="You handle refunds for a shop.", tools=[get_order, issue_refund])
print(Runner.run_sync(agent, sys.stdin.read()).final_output)
