"""Calls Python graders, each in a fork of its own, so that nothing a grader remembers reaches another trial.

A request is two lines of JSON: the call, then the trial. The answer is one line.
"""

import importlib.util
import json
import math
import os
import sys
import traceback
from collections.abc import Coroutine
from typing import Any, NoReturn

import passk  # noqa: F401 - Loaded once here, it costs a grader nothing to import.

Json = dict[str, Any]
reads_of_unseen: list[list[str | int]] = []


class Unseen:
    """Stands for a value that the trace does not show. Any use of it stops the grader."""

    def __init__(self, path: list[str | int]) -> None:
        self.path = path

    def stop(self, *_: object) -> NoReturn:
        reads_of_unseen.append(self.path)
        raise LookupError(f"The trace does not show {self.path}")

    __getattr__ = __getitem__ = __contains__ = __iter__ = __len__ = __eq__ = __repr__ = stop


class Guarded(dict[str, Any]):
    """A dict that stops the grader as soon as it takes an unseen value out."""

    def __getitem__(self, key: str) -> Any:
        value = super().__getitem__(key)
        return value.stop() if isinstance(value, Unseen) else value

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default


def with_unseen(value: Any, path: list[str | int], depth: int = 0) -> Any:
    if depth == len(path):
        return Unseen(path)
    parent = Guarded(value) if type(value) is dict else value
    key = path[depth]
    parent[key] = with_unseen(parent[key] if depth + 1 < len(path) else None, path, depth + 1)
    return parent


def load_grader(call: Json) -> Any:
    path = os.path.join(call["folder"], call["file"])
    sys.path[:0] = [os.path.dirname(path), call["folder"]]
    name = ".".join([*call["file"].split("/")[:-1], "passk_grader"])
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return getattr(module, call["function"])


def as_json(value: Any) -> Any:
    """Spells out what JSON cannot hold, so that the message about it can show it."""
    if isinstance(value, dict):
        return {str(key): as_json(item) for key, item in value.items()}
    if isinstance(value, float) and not math.isfinite(value):
        return repr(value)
    return value if value is None or isinstance(value, (bool, int, float, str)) else repr(value)


def thrown(error: BaseException, folder: str) -> Json:
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    message = str(error)
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno))
        message = error.msg
    if isinstance(error, ModuleNotFoundError):
        message += ". A grader can import the standard library and the suite's own Python files"
    own = [f"{os.path.relpath(file, folder)}:{line}" for file, line in places if file.startswith(folder)]
    return {"threw": f"{type(error).__name__}: {message}", "at": own[-1] if own else None}


def call_grader(call: Json, trial_json: bytes) -> Json:
    try:
        trial = json.loads(trial_json)
        for path in call["unseen"]:
            trial = with_unseen(trial, path)
        returned = load_grader(call)(trial)
        if isinstance(returned, Coroutine):
            import asyncio

            returned = asyncio.run(returned)
        ending = {"returned": as_json(returned)}
    except BaseException as error:
        ending = thrown(error, call["folder"])
    return {"read": reads_of_unseen[0]} if reads_of_unseen else ending


def call_in_fork(call: Json, trial_json: bytes) -> str:
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            # What the grader reads and prints must not mix with requests and answers.
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            os.dup2(2, 1)
            with open(writing, "w") as answers:
                print(json.dumps(call_grader(call, trial_json)), file=answers)
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading) as answers:
        answer = answers.readline().strip()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return answer or json.dumps({"threw": f"Its process ended with status {status} before it returned"})


print("ready", flush=True)
while request := sys.stdin.buffer.readline():
    print(call_in_fork(json.loads(request), sys.stdin.buffer.readline()), flush=True)
