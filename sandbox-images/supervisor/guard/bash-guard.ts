import { shellWord } from '../../../core/util/shell.ts';
import { TEST_FILE } from './file-kinds.ts';

/**
 * A file for `BASH_ENV`. It keeps a script of the agent's from ending a test script with status 0 while that sources
 * it. A script is the agent's if it is newer than this file. `tests` are absolute paths. The agent's own programs get
 * no trap. Nor does `bash -c`, which has forgotten where it was by the time that the trap would run.
 */
export function bashGuard(workspace: string, tests: readonly string[], ownBashEnv = ''): string {
  const scripts = tests.filter((path) => /\.(ba)?sh$|\/[^./]+$/.test(path));
  return `
passk_is_test() {
  local test pattern=${shellWord(TEST_FILE.source.replaceAll('\\/', '/'))}
  for test in ${scripts.map(shellWord).join(' ')}; do [[ $1 -ef $test ]] && return 0; done
  [[ \${1#${shellWord(workspace)}/} =~ $pattern ]]
}
passk_on_exit() {
  [[ $? = 0 && " \${FUNCNAME[*]} " = *' source '* && \${BASH_SOURCE[1]-} -nt \${BASH_SOURCE[0]} ]] || return 0
  ! passk_is_test "\${BASH_SOURCE[1]}" || return 0
  printf '\\npassk: %s ended the process before the test had finished\\n' "\${BASH_SOURCE[1]}" >&9
  exit 1
}
! passk_is_test "$0" || trap '{ passk_on_exit; } 9>&2 2>/dev/null' EXIT
${ownBashEnv && `[[ ! -r ${shellWord(ownBashEnv)} ]] || . ${shellWord(ownBashEnv)}`}
`;
}
