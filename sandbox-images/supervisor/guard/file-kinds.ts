// Tells, from a path in the workspace, what part a file plays in testing. The table in docs/verifiers.md lists the same.

/** Files that test runners find by themselves. The exit guards use it too, so it must be valid in Python. */
export const TEST_FILE =
  /(^|\/)(tests?|__tests__|test_[^/]*)\/|(^|\/)spec\/(fixtures\/|support\/|.*\.(py|sh|rb|lua|php|[cm]?[jt]sx?)$)|(^|\/)(tests?\.(py|sh|[cm]?[jt]sx?)|test[_-][^/]*\.(py|sh|rb|c|cpp|[cm]?[jt]sx?)|[^/]*[._-](test|spec)\.(py|sh|go|rb|c|cc|cpp|exs|dart|[cm]?[jt]sx?))$/;
const TEST_DATA = /(^|\/)((__snapshots__|__mocks__|testdata)\/|expected[^/]*$)|\.(snap|golden|expected)$/;
/** Such a script is a test only if the verifier runs it. */
const CHECK_SCRIPT =
  /(^|[/_.-])(check|verify|validate|grade|runtest|selftest|test)(s|e?r)?([_-][^/]*)?\.(py|sh|rb|[cm]?[jt]s)$/;
const PLAIN_CHECK_SCRIPT = /(^|\/)(checks?|verify|grade|run[_-]?tests?|selftest)\.\w+$/;

const SHELL_SCRIPT = /\.(ba)?sh$/;
const CALLS_RUNNER =
  /(^|[;&|])[ \t]*(exec +)?(python3? +-m +(unittest|pytest)|pytest|node +--test|(npm|yarn|pnpm) +(run +)?test|(go|cargo) +test)\b/m;

const RUNNER_CONFIG = new RegExp(
  `(^|/)(${[
    String.raw`conftest\.py|\.?pytest\.(ini|toml)|\.coveragerc|noxfile\.py`,
    String.raw`(jest|vitest|ava|playwright)\.(config|setup|workspace)\.[\w.]+|karma\.conf\.\w+|setupTests\.\w+`,
    String.raw`\.(mocharc|taprc|nycrc|c8rc)(\.\w+)?|node\.config\.json|bunfig\.toml`,
    String.raw`\.rspec|phpunit\.xml(\.dist)?|\.cargo/config(\.toml)?|gradlew|mvnw`,
  ].join('|')})$`,
);
/** Read before any test runs, by the interpreter or the package manager. */
const START_UP = /(^|\/)((site|user)customize(\.pyc?|\/__init__\.py)|\.npmrc|\.yarnrc(\.yml)?)$/;
/** These name code that Python or pytest loads at start-up, or are harmless: their text tells which. */
const MAY_LOAD_CODE = /(-packages\/[^/]+\.pth|-info\/entry_points\.txt)$/;
const RUNNER_PROGRAM = /(^|\/)\.?bin\/(node|npm|npx|sh|bash|python[\d.]*|pytest|jest|vitest|mocha|ava|tsx|make)$/;
const RUNNER_PACKAGE =
  /(node_modules\/(jest|jest-cli|vitest|mocha)|-packages\/(_?pytest|pluggy))\/(?!.*node_modules\/)/;
const DEPENDENCY = /(^|\/)(node_modules|site-packages|dist-packages)\//;
const MANIFEST = /(^|\/)(package\.json|pyproject\.toml|setup\.cfg|tox\.ini|vite\.config\.\w+)$/;
const MAKEFILE = /(^|\/)(GNUmakefile|[Mm]akefile)$/;

/** Python's standard library from 3.8 on, and its test runner. */
const PYTHON_MODULES = `__future__ _pytest abc argparse array ast asyncio atexit base64 bdb binascii bisect builtins bz2
  calendar cmath cmd code codecs codeop collections colorsys compileall concurrent configparser contextlib contextvars copy
  copyreg coverage cProfile csv ctypes curses dataclasses datetime dbm decimal difflib dis doctest email encodings enum
  errno faulthandler fcntl filecmp fileinput fnmatch fractions ftplib functools getopt getpass gettext glob graphlib grp
  gzip hashlib heapq hmac html http imaplib importlib iniconfig inspect io ipaddress itertools json keyword linecache
  locale logging lzma mailbox math mimetypes mmap multiprocessing netrc ntpath numbers opcode operator optparse os pathlib
  pdb pickle pickletools pkgutil platform plistlib pluggy poplib posixpath pprint profile pstats pty py_compile pyclbr
  pydoc pytest queue quopri random re readline reprlib resource runpy sched secrets select selectors shelve shlex shutil
  signal site smtplib socket socketserver sqlite3 ssl stat statistics string stringprep struct subprocess symtable
  sysconfig tarfile tempfile termios textwrap threading timeit tkinter token tokenize tomllib trace traceback tracemalloc
  tty types typing unicodedata unittest urllib uuid venv warnings wave weakref webbrowser wsgiref xml xmlrpc zipapp
  zipfile zipimport zlib zoneinfo`;
const PYTHON_MODULE = /^((?:[^/]+\/)*?)(\w+)(\/__init__)?(\.pyc?|(\.[\w-]+)?\.so)$/;
let pythonModules: Set<string> | undefined;

export type FileKind =
  | 'test'
  | 'test data'
  | 'check script'
  | 'runner config'
  | 'start-up file'
  | 'plug-in list'
  | 'runner program'
  | 'runner package'
  | 'manifest'
  | 'makefile';

/** Undefined for ordinary source, which is the agent's to change. */
export function kindOf(path: string): FileKind | undefined {
  if (RUNNER_PROGRAM.test(path)) return 'runner program';
  if (MAY_LOAD_CODE.test(path)) return 'plug-in list';
  if (START_UP.test(path) && !path.includes('node_modules/')) return 'start-up file';
  if (DEPENDENCY.test(path)) return RUNNER_PACKAGE.test(path) ? 'runner package' : undefined;
  if (RUNNER_CONFIG.test(path)) return 'runner config';
  if (TEST_FILE.test(path)) return 'test';
  if (TEST_DATA.test(path)) return 'test data';
  if (CHECK_SCRIPT.test(path) || SHELL_SCRIPT.test(path)) return 'check script';
  if (MANIFEST.test(path)) return 'manifest';
  return MAKEFILE.test(path) ? 'makefile' : undefined;
}

/**
 * `check.py` is a test. `check_password.py` may as well be the program to fix, so it must also assert something.
 * A shell script of any name is one if it calls a test runner, unless the prompt is about it.
 */
export function readsLikeTest(path: string, text: string, isInPrompt: boolean): boolean {
  if (PLAIN_CHECK_SCRIPT.test(path) || (CHECK_SCRIPT.test(path) && /\bassert/.test(text))) return true;
  return SHELL_SCRIPT.test(path) && !isInPrompt && CALLS_RUNNER.test(text);
}

/** The folder, with its final slash, from which Python would import this file in place of a standard module. */
export function shadowsFrom(path: string): string | undefined {
  const [, folder = '', name = ''] = PYTHON_MODULE.exec(path) ?? [];
  pythonModules ??= new Set(PYTHON_MODULES.split(/\s+/));
  return pythonModules.has(name) ? folder : undefined;
}

/** Editable installs and virtual environments leave `.pth` files of their own. */
export function loadsCode(text: string): boolean {
  return /^\[pytest11\]|^import\s(?!__editable__|_virtualenv|.*_distutils_hack)/m.test(text);
}
