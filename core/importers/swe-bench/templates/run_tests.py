"""Applies a SWE-bench instance's test patch, runs its tests, and writes a JUnit report to $PASSK_REPORT.

The report holds only the tests that the instance lists, since others may fail with the gold patch too. They go by the
names that SWE-bench read from each runner's printed output. This file runs on Python 3.5 and later.
"""

import json
import os
import re
import subprocess
import sys
from typing import Dict, Iterable, Iterator, List, Tuple
from xml.etree import ElementTree

HERE = os.path.dirname(os.path.abspath(__file__))
COLOUR = re.compile(r"\x1b\[[\d;]*m")
COMPILED_SOURCE = re.compile(r"\.(pyx|pxd|pxi|tp|c|cc|cpp|h|hpp)$")
PYTEST_STATUS = "PASSED|XFAIL|FAILED|ERROR"

# Each is a test's name, and whether it passed. A later one replaces an earlier one.
Outcomes = Iterator[Tuple[str, bool]]


def read_pytest(lines: Iterable[str]) -> Outcomes:
    for line in lines:
        summary = re.match(r"(%s) (\S+)" % PYTEST_STATUS, line)
        progress = re.match(r"(\S+::\S+) (?:.* )?(%s)(?: +\[ *\d+%%\])?$" % PYTEST_STATUS, line)
        if summary:
            status, name = summary.groups()
        elif progress:
            name, status = progress.groups()
        else:
            continue
        # Some repositories' lists shorten a parameter that is a path, or give a mouse button by its number.
        short = re.sub(r"\[/(?!/)[^*]*/([^/*]*)\]$", r"[/\1]", name)
        numbered = name.replace("MouseButton.LEFT", "1").replace("MouseButton.RIGHT", "3")
        for spelling in {name, short, numbered}:
            yield spelling, status in ("PASSED", "XFAIL")


def read_django(lines: Iterable[str]) -> Outcomes:
    # A test's own output can come between its name and its result.
    waiting = None
    for line in map(str.strip, lines):
        result = re.match(r"(.*) \.\.\. +(ok|OK|FAIL|ERROR|skipped.*|expected failure)$", line)
        if result:
            # A test with a failed subtest prints no result, so the next test's name follows on its line.
            for name in {result.group(1), result.group(1).split(" ... ")[-1]}:
                yield name, result.group(2) in ("ok", "OK")
            waiting = None
        elif re.match(r".* \.\.\.( |$)", line):
            waiting = re.split(r" \.\.\.(?: |$)", line)[0]
        elif waiting and line in ("ok", "FAIL", "ERROR"):
            yield waiting, line == "ok"
            waiting = None


def read_sympy(lines: Iterable[str]) -> Outcomes:
    for line in lines:
        result = re.match(r"\s*(test_\S+) (?:.* )?(ok|F|E)(?: +\[(?:OK|FAIL)\])?\s*$", line)
        if result:
            yield result.group(1), result.group(2) == "ok"


READERS = {"pytest": read_pytest, "django": read_django, "sympy": read_sympy}


def apply_test_patch(base_commit: str, paths: List[str]) -> None:
    for path in paths:
        restore = ["git", "checkout", "--quiet", base_commit, "--", path]
        if subprocess.call(restore, stderr=subprocess.DEVNULL) != 0:
            subprocess.check_call(["rm", "-rf", "--", path])
    subprocess.check_call(["git", "apply", os.path.join(HERE, "test.patch")])


def rebuild_extensions(base_commit: str, env: Dict[str, str]) -> None:
    changed = subprocess.check_output(["git", "-c", "core.fileMode=false", "diff", "--name-only", base_commit])
    if any(COMPILED_SOURCE.search(path) for path in changed.decode(errors="replace").splitlines()):
        subprocess.call("python setup.py build_ext --inplace", shell=True, env=env)


def run(command: str, env: Dict[str, str]) -> Iterator[str]:
    tests = subprocess.Popen(command, shell=True, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    for line in tests.stdout or []:
        sys.stdout.buffer.write(line)
        yield COLOUR.sub("", line.decode(errors="replace")).rstrip("\r\n")
    tests.wait()


def write_report(path: str, tests: List[str], outcomes: Dict[str, bool]) -> None:
    suite = ElementTree.Element("testsuite")
    for name in tests:
        case = ElementTree.SubElement(suite, "testcase", name=name)
        if not outcomes.get(name):
            ElementTree.SubElement(case, "failure", message="" if name in outcomes else "it did not run")
    ElementTree.ElementTree(suite).write(path, encoding="utf-8")


def main() -> None:
    with open(os.path.join(HERE, "instance.json"), encoding="utf-8") as file:
        instance = json.load(file)
    # These projects test their own exit statuses, which passk's exit guard would change. A run that ends early fails
    # anyway, since its tests have no result.
    env = {name: value for name, value in os.environ.items() if not name.startswith("PASSK_")}
    rebuild_extensions(instance["base_commit"], env)
    apply_test_patch(instance["base_commit"], instance["paths"])
    outcomes = dict(READERS[instance["output"]](run(instance["command"], env)))
    write_report(os.environ["PASSK_REPORT"], instance["tests"], outcomes)


if __name__ == "__main__":
    main()
