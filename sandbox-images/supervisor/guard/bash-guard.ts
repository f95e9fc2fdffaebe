import { shellWord } from '../../../core/util/shell.ts';
import { TEST_FILE } from './file-kinds.ts';

/**
 * A file for `BASH_ENV`. It keeps a script of the agent's from ending a test script with status 0 while that sources
 * it. A script is the agent's if it is newer than this file. `tests` are absolute paths. The agent's own programs get
 * no trap. `bash -c` has forgotten where it was by the time that a trap would run, so there a function stands in for
 * `exit`. A verifier's own command also sets `passk_shell` (core/graders/command/sourcing.ts). The function's last line
 * gives a bare `exit` the status that it would have had.
 */
export function bashGuard(workspace: string, tests: readonly string[], ownBashEnv = ''): string {
  const scripts = tests.filter((path) => /\.(ba)?sh$|\/[^./]+$/.test(path));
  return `
passk_is_test() {
  local test pattern=${shellWord(TEST_FILE.source.replaceAll('\\/', '/'))}
  for test in ${scripts.map(shellWord).join(' ')}; do [[ $1 -ef $test ]] && return 0; done
  [[ \${1#${shellWord(workspace)}/} =~ $pattern ]]
}
passk_is_sourcing() { [[ " \${FUNCNAME[*]} " = *' source '* ]]; }
passk_fail_if_agents() {
  [[ $1 -nt \${BASH_SOURCE[0]} ]] && ! passk_is_test "$1" || return 0
  printf '\\npassk: %s ended the process before the test had finished\\n' "$1" >&9
  builtin exit 1
}
passk_on_exit() {
  [[ $? = 0 ]] && passk_is_sourcing || return 0
  passk_fail_if_agents "\${BASH_SOURCE[1]-}"
}
if [[ \${BASH_EXECUTION_STRING-} = *'source '* || \${BASH_EXECUTION_STRING-} = *'. '* ]] && [[ ! -o posix ]]; then
  exit() {
    local passk_was=$?
    if [[ \${1-$passk_was} = 0 && \${passk_shell-0} = "$BASH_SUBSHELL" ]] && { [[ \${passk_shell-} ]] || passk_is_sourcing; }; then
      passk_fail_if_agents "\${BASH_SOURCE[1]-}" 9>&2
    fi
    (builtin exit $passk_was) && builtin exit "$@" || builtin exit "$@"
  }
fi
! passk_is_test "$0" || trap '{ passk_on_exit; } 9>&2 2>/dev/null' EXIT
${ownBashEnv && `[[ ! -r ${shellWord(ownBashEnv)} ]] || . ${shellWord(ownBashEnv)}`}
`;
}
