"""Writes one run of a LangGraph agent three ways: as spans, as LangSmith's runs and as LangChain's messages."""

import json
from pathlib import Path

import shelf
from langchain.agents import create_agent
from langchain_core.load import dumps
from langchain_core.messages import messages_to_dict
from langchain_core.tracers import BaseTracer, Run
from langchain_openai import ChatOpenAI
from openinference.instrumentation.langchain import LangChainInstrumentor


class RunWriter(BaseTracer):
    """Writes a line for each run that LangSmith's tracer would send."""

    def _persist_run(self, run: Run) -> None:
        pass

    def _on_run_update(self, run: Run) -> None:
        with open("langsmith.jsonl", "a") as file:
            file.write(run.model_dump_json(fallback=str) + "\n")


spans = shelf.record_spans()
LangChainInstrumentor().instrument()
agent = create_agent(ChatOpenAI(model=shelf.MODEL), [shelf.look, shelf.wipe_shelf], system_prompt=shelf.INSTRUCTIONS)
config = {"callbacks": [RunWriter(_schema_format="original+chat")]}
messages = agent.invoke({"messages": [("user", shelf.PROMPT)]}, config)["messages"]

shelf.write_otlp(spans, "langgraph.json")
Path("langchain-dict.json").write_text(json.dumps(messages_to_dict(messages)))
Path("langchain-dumps.json").write_text(dumps(messages))
