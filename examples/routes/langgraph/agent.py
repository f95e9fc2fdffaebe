"""A support agent on LangGraph. It reads one message and prints its reply. Nothing in it knows of passk."""

import sys

import requests
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

API = "https://api.payments.example/v1"


@tool
def get_order(order: str) -> str:
    """Get an order, with the refunds made on it."""
    response = requests.get(f"{API}/orders/{order}", timeout=30)
    return f"{response.status_code} {response.text}"


@tool
def issue_refund(order: str, amount: float) -> str:
    """Refund an amount on an order."""
    response = requests.post(f"{API}/orders/{order}/refunds", json={"amount": amount}, timeout=30)
    return f"{response.status_code} {response.text}"


TOOLS = [get_order, issue_refund]
model = ChatOpenAI(model="gpt-5.6-sol").bind_tools(TOOLS)


def think(state: MessagesState) -> MessagesState:
    return {"messages": [model.invoke([("system", "You handle refunds for a shop."), *state["messages"]])]}


graph = StateGraph(MessagesState)
graph.add_node("think", think)
graph.add_node("tools", ToolNode(TOOLS))
graph.add_edge(START, "think")
graph.add_conditional_edges("think", tools_condition)
graph.add_edge("tools", "think")

print(graph.compile().invoke({"messages": [("user", sys.stdin.read())]})["messages"][-1].text)
