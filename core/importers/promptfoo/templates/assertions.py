"""Written by `passk import`. It checks the promptfoo assertions that a task lists in metadata.promptfoo.python."""

import json
import math
import textwrap
from typing import Any, Callable

import scripts
from passk import Grade, Trial

Assertion = dict[str, Any]


def check(trial: Trial) -> Grade:
    test = trial["task"]["metadata"]["promptfoo"]
    failures = []
    for assertion in test["python"]:
        function = function_of(assertion)
        context = {"vars": test["vars"], "prompt": test["prompt"], "test": test, "config": assertion.get("config")}
        try:
            result = function(trial["answer"], context)
            if passes(result, assertion) == assertion["type"].startswith("not-"):
                failures.append(f"{assertion['type']}: it returned {result!r}")
        except ImportError:
            # A missing package says nothing about the answer, so it errors the trial.
            raise
        except Exception as error:
            failures.append(f"{assertion['type']}: {error!r}")
    return {"pass": not failures, "reason": "; ".join(failures)}


def function_of(assertion: Assertion) -> Callable[[str, dict[str, Any]], Any]:
    """One line is an expression, and several lines are a function's body."""
    if "script" in assertion:
        module, _, name = assertion["script"].partition(":")
        return getattr(getattr(scripts, module), name or "get_assert")
    code = assertion["value"]
    body = code if "\n" in code else f"return {code}"
    scope: dict[str, Any] = {"json": json, "math": math}
    exec(f"def main(output, context):\n{textwrap.indent(body, '    ')}", scope)
    return scope["main"]


def passes(result: Any, assertion: Assertion) -> bool:
    threshold = assertion.get("threshold")
    if isinstance(result, str):
        result = json.loads(result if result.startswith("{") else result.lower())
    if isinstance(result, bool):
        return result
    if isinstance(result, dict):
        verdict = bool(result["pass"] if "pass" in result else result["pass_"])
        return verdict and (threshold is None or result.get("score", 1) >= threshold)
    return result > 0 if threshold is None else result >= threshold
