"""Types for graders that are written in Python. Every grader can import this module."""

from typing import Any, Literal, TypedDict


class Task(TypedDict):
    task_id: str
    input: str
    description: str | None
    category: str | None
    difficulty: str | None
    tags: list[str]
    metadata: dict[str, Any]
    expect: dict[str, Any]


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


class Call(TypedDict):
    tool: str
    arguments: Any
    result: str | None
    outcome: str
    step: int


class Trial(TypedDict):
    """The one argument of a grader."""

    task: Task
    answer: str
    messages: list[Message]
    calls: list[Call]
    state: dict[str, Any]
    files: dict[str, str | None]


Verdict = TypedDict("Verdict", {"pass": bool, "score": float, "reason": str}, total=False)

Grade = bool | float | Verdict
