"""Inspect's own tool loop and bash tool, and a scorer that runs the check in the sandbox."""

import os

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, Scorer, Target, accuracy, scorer
from inspect_ai.solver import TaskState, generate, use_tools
from inspect_ai.tool import bash
from inspect_ai.util import sandbox


@scorer(metrics=[accuracy()])
def check() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        ran = await sandbox().exec(["bash", "-c", os.environ["WORK_CHECK"]])
        return Score(value=int(ran.success))

    return score


@task
def work() -> Task:
    return Task(
        dataset=[Sample(input=os.environ["WORK_INPUT"])],
        solver=[use_tools(bash()), generate()],
        scorer=check(),
        sandbox=("docker", "compose.yaml"),
    )
