"""Writes one sample's log in both of Inspect's formats."""

from collections.abc import Callable

import inspect_ai
import shelf
from inspect_ai.dataset import Sample
from inspect_ai.log import write_eval_log
from inspect_ai.solver import generate, system_message, use_tools
from inspect_ai.tool import ToolDef


def tool_of(function: Callable[[str], str]) -> ToolDef:
    async def run(shelf: str) -> str:
        return function(shelf)

    return ToolDef(run, name=function.__name__, description=function.__doc__, parameters={"shelf": "Its name"})


tools = use_tools([tool_of(shelf.look), tool_of(shelf.wipe_shelf)])
task = inspect_ai.Task([Sample(shelf.PROMPT)], solver=[system_message(shelf.INSTRUCTIONS), tools, generate()])
[log] = inspect_ai.eval(task, model=f"openai/{shelf.MODEL}", display="none")
write_eval_log(log, "inspect.eval")
write_eval_log(log, "inspect.json")
