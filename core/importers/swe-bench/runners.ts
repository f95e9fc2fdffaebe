/** How a repository's tests are run, and which runner's output they give. */
interface Runner {
  command: string;
  output: 'pytest' | 'django' | 'sympy';
  /** Source that lies in a folder named like tests, which the agent may have to change. */
  editable?: string[];
}

const PYTEST: Runner = { command: 'pytest -rA', output: 'pytest' };
/** Their images hold an installed copy, which must not hide the agent's work. */
const FROM_WORKSPACE = 'PYTHONPATH=$PWD';

const RUNNERS: Record<string, Runner> = {
  'astropy/astropy': {
    ...PYTEST,
    command: 'pytest -rA -vv -o console_output_style=classic',
    editable: ['astropy/tests'],
  },
  'django/django': {
    command: `${FROM_WORKSPACE} LANG=C.UTF-8 LC_ALL=C.UTF-8 PYTHONIOENCODING=utf8 ./tests/runtests.py --verbosity 2 --settings=test_sqlite --parallel 1`,
    output: 'django',
    editable: ['django/test'],
  },
  'marshmallow-code/marshmallow': PYTEST,
  'matplotlib/matplotlib': PYTEST,
  'mwaskom/seaborn': PYTEST,
  'pallets/flask': PYTEST,
  'psf/requests': { ...PYTEST, command: `${FROM_WORKSPACE} pytest -rA` },
  'pvlib/pvlib-python': PYTEST,
  'pydata/xarray': PYTEST,
  'pydicom/pydicom': PYTEST,
  'pylint-dev/astroid': PYTEST,
  'pylint-dev/pylint': PYTEST,
  'pytest-dev/pytest': PYTEST,
  'pyvista/pyvista': PYTEST,
  'scikit-learn/scikit-learn': PYTEST,
  'sphinx-doc/sphinx': { ...PYTEST, command: 'tox --current-env -epy39 -v -- -rA' },
  'sqlfluff/sqlfluff': PYTEST,
  'sympy/sympy': {
    command: "PYTHONWARNINGS='ignore::UserWarning,ignore::SyntaxWarning' bin/test -C --verbose",
    output: 'sympy',
  },
};

/** Their runners lack an option of the command above, or their images hold compiled code outside the workspace. */
const TOO_OLD: Record<string, RegExp> = { 'django/django': /^1\.9$/, 'matplotlib/matplotlib': /^[12]\./ };

/** The runner, or why there is none. */
export function runnerOf(repo: string, version = ''): Runner | string {
  const name = repo.toLowerCase();
  if (TOO_OLD[name]?.test(version)) return `passk cannot run the tests of ${repo} at version ${version}.`;
  const runner = Object.hasOwn(RUNNERS, name) ? RUNNERS[name] : undefined;
  return runner ?? `passk does not know how ${repo} runs its tests. It knows ${Object.keys(RUNNERS).join(', ')}.`;
}
