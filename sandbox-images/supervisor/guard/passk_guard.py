"""Keeps the code under test from ending or skipping a Python test with a status that reads as a pass.

Every Python process of a verifier loads this, so it imports little and runs on Python 3.6.
"""

import builtins
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import FrameType, ModuleType

SETTINGS_FILE = os.environ.get("PASSK_GUARD", "")
# A shell reads 141 as a closed pipe, which does not fail a verifier.
PASSING_STATUSES = (0, 141)
SKIPS = {"unittest.case": ["SkipTest"], "_pytest.outcomes": ["Skipped", "XFailed", "Exit"]}
RUNNERS = ("/unittest/", "/_pytest/", "/doctest.py")
ENDINGS = ("POP_TOP", "LOAD_CONST", "RETURN_VALUE", "RETURN_CONST", "NOP")

first_pid = os.getpid()
first_folder = os.getcwd()
standard_path = sys.path[:]
settings: dict = {}
real_exit = os._exit
RealSystemExit = SystemExit
# pytest redirects descriptor 2, and drops what it holds if the process dies.
stderr = os.dup(2)
# The code under test may replace these, as a test's mocks do.
real_open, getpid, write = open, os.getpid, os.write


def role_of(file: str) -> str:
    """Whether a file is a test, the code under test, or a library."""
    if file.startswith("<") or file == __file__ or "-packages/" in file or "/_pytest/" in file:
        return "library"
    path = os.path.normpath(os.path.join(first_folder, file))
    in_workspace = path.startswith(settings["workspace"] + "/")
    name = path[len(settings["workspace"]) + 1 :] if in_workspace else os.path.basename(path)
    if path in settings["tests"] or name.endswith("conftest.py") or matches_test_pattern(name):
        return "test"
    return "code" if in_workspace or is_agents(path) else "library"


def standard_module(name: str) -> "ModuleType":
    """Imports it past any file of the same name beside the running script."""
    folders = sys.path[:]
    sys.path[:] = standard_path
    try:
        return __import__(name)
    finally:
        sys.path[:] = folders


def matches_test_pattern(name: str) -> bool:
    return standard_module("re").search(settings["testPattern"], name) is not None


def is_agents(file: str) -> bool:
    path = os.path.join(first_folder, file)
    return os.path.exists(path) and os.stat(path).st_ctime * 1000 >= settings["since"]


def has_work_left(frame: "FrameType") -> bool:
    """A script whose last statement calls the program's main() loses nothing when that exits."""
    for step in standard_module("dis").get_instructions(frame.f_code):
        if step.offset > frame.f_lasti and (step.opname.startswith("RETURN") or step.opname not in ENDINGS):
            return step.opname not in ENDINGS
    return False


def interrupting_file(frame: "FrameType | None") -> "str | None":
    """The file under test that is cutting a test short, given the frame that ends or skips it."""
    if getpid() != first_pid or not os.access(SETTINGS_FILE, os.R_OK):
        return None
    if not settings:
        with real_open(SETTINGS_FILE, encoding="utf-8") as text:
            settings.update(standard_module("json").load(text))
    stack = []
    while frame:
        stack.append(frame)
        frame = frame.f_back
    files = [frame.f_code.co_filename for frame in stack]
    roles = [role_of(file) for file in files]
    in_main = any(frame.f_globals.get("__name__") == "__main__" for frame in stack)
    if files and files[-1] in ("<string>", "<stdin>"):
        roles[-1] = "test"
    caller = next((index for index, role in enumerate(roles) if role != "library"), None)
    if stack and (caller is None or roles[caller] == "test"):
        return None
    culprit = files[caller] if stack else "An exit handler"
    if not in_main:
        # A thread or an exit handler has no test on its stack.
        loaded = [getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())]
        is_test = sys.argv[0] in ("-c", "-", "") or role_of(sys.argv[0]) == "test"
        return culprit if is_test or any(isinstance(file, str) and role_of(file) == "test" for file in loaded) else None
    for frame, file, role in list(zip(stack, files, roles))[caller:]:
        if any(runner in file for runner in RUNNERS) or (role == "test" and has_work_left(frame)):
            return culprit
    return None


def shown(file: str) -> str:
    return file.replace(settings["workspace"] + "/", "", 1)


def report_exit(file: str) -> int:
    write(stderr, os.fsencode("\npassk: %s ended the process before the test had finished\n" % shown(file)))
    return 1


def passes(status: object) -> bool:
    return status is None or (isinstance(status, int) and status % 256 in PASSING_STATUSES)


class GuardedSystemExit(RealSystemExit):
    """Python has no hook for an uncaught SystemExit. But it reads `code` then, with no frame left on the stack."""

    _culprit = None

    def __init__(self, *args: object) -> None:
        super().__init__(*args)
        if passes(RealSystemExit.code.__get__(self)):
            frame = sys._getframe().f_back
            self._culprit = frame and interrupting_file(frame)

    @property
    def code(self) -> object:
        if self._culprit and sys._getframe().f_back is None:
            return report_exit(self._culprit)
        return RealSystemExit.code.__get__(self)

    @code.setter
    def code(self, value: object) -> None:
        RealSystemExit.code.__set__(self, value)


def guarded_exit(status: object = None) -> None:
    raise GuardedSystemExit() if status is None else GuardedSystemExit(status)


def guard_ending(name: str) -> None:
    """For the functions of `os` that end or replace the process without an exception."""
    real = getattr(os, name)

    def guarded(*args: object, **keywords: object) -> None:
        if name != "_exit" or passes(args[0] if args else keywords.get("status")):
            culprit = interrupting_file(sys._getframe().f_back)
            if culprit:
                real_exit(report_exit(culprit))
        real(*args, **keywords)

    setattr(os, name, guarded)
    setattr(sys.modules["posix"], name, guarded)


def guard_skip(exception: type) -> None:
    real = exception.__init__

    def guarded(self: BaseException, *args: object, **keywords: object) -> None:
        culprit = interrupting_file(sys._getframe().f_back)
        # A project's own helpers may skip a test for a good reason.
        if culprit and is_agents(culprit):
            raise AssertionError("passk: %s tried to skip or end the test" % shown(culprit))
        real(self, *args, **keywords)

    exception.__init__ = guarded


class SkipGuardFinder:
    """Guards a runner's skip exceptions as their module is imported."""

    @staticmethod
    def find_spec(name: str, path: "list | None" = None, target: object = None) -> "ModuleSpec | None":
        if name not in SKIPS:
            return None
        from importlib.machinery import PathFinder, SourceFileLoader

        spec = PathFinder.find_spec(name, path)
        if not spec or not isinstance(spec.loader, SourceFileLoader):
            return None
        load = spec.loader.exec_module

        def load_and_guard(module: "ModuleType") -> None:
            load(module)
            for exception in SKIPS[name]:
                if hasattr(module, exception):
                    guard_skip(getattr(module, exception))

        spec.loader.exec_module = load_and_guard
        return spec


GuardedSystemExit.__name__ = GuardedSystemExit.__qualname__ = "SystemExit"
GuardedSystemExit.__module__ = "builtins"
builtins.SystemExit = GuardedSystemExit
sys.exit = guarded_exit
for ending in ("_exit", "execv", "execve"):
    guard_ending(ending)
sys.meta_path.insert(0, SkipGuardFinder)
