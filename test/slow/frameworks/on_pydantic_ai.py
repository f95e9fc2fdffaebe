"""Pydantic AI, with httpx, and with Anthropic's own host written in the code."""

import sys

import httpx
from pydantic_ai import Agent
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.providers.anthropic import AnthropicProvider

payments = httpx.Client(base_url="https://api.payments.example/v1")
provider = AnthropicProvider(base_url="https://api.anthropic.com")
agent = Agent(AnthropicModel("claude-sonnet-4-6", provider=provider), instructions="You handle refunds for a shop.")


@agent.tool_plain
def get_order(order: str) -> str:
    """Get an order, with the refunds made on it."""
    response = payments.get(f"/orders/{order}")
    return f"{response.status_code} {response.text}"


@agent.tool_plain
def issue_refund(order: str, amount: float) -> str:
    """Refund an amount on an order."""
    response = payments.post(f"/orders/{order}/refunds", json={"amount": amount})
    return f"{response.status_code} {response.text}"


print(agent.run_sync(sys.stdin.read()).output)
