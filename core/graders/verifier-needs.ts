import { restoreCredentials } from '../local/credentials.ts';
import { diskAllowanceMb } from '../sandbox/plan.ts';
import type { Sandbox } from '../sandbox/types.ts';
import { Fault } from '../schemas/errors.ts';
import type { OpenBlob } from '../schemas/files.ts';
import { runsCommand, type Task } from '../schemas/task.ts';
import { shellWord } from '../util/shell.ts';
import { programsIn } from './command/programs.ts';

/** Prints those of its arguments that are no program, and that the agent has no place to put. One may be `python3 -m NAME`. */
const PRINT_MISSING = `
may_appear() {
  path=$1
  case $path in /*) ;; *) return 0 ;; esac
  until [ -e "\${path:-/}" ]; do [ -L "$path" ] && return; path=\${path%/*}; done
  [ -w "\${path:-/}" ]
}
IFS=:
for program; do
  case $program in *' -m '*)
    "\${program%% *}" -c 'import sys, importlib.util as u; sys.exit(0 if u.find_spec(sys.argv[1]) else 3)' "\${program##* }" >/dev/null 2>&1
    [ $? != 3 ] || echo "$program"
    continue
  esac
  command -v "$program" >/dev/null && continue
  case $program in
    /*) may_appear "$program" && continue ;;
    *) for folder in $PATH; do may_appear "\${folder:-.}/$program" && continue 2; done ;;
  esac
  echo "$program"
done`;

/**
 * Throws a Fault where the verifier would fail every agent for lack of a program. Only before the agent starts is
 * that beyond doubt: afterwards, an agent could stage it to have its own failure set aside.
 */
export async function checkVerifierNeeds(task: Task, sandbox: Sandbox): Promise<void> {
  const programs = programsNeededBy(task);
  if (programs.length === 0) return;
  const { stdout } = await sandbox.exec({
    command: `set -- ${programs.map(shellWord).join(' ')}${PRINT_MISSING}`,
    maxOutputBytes: 1_000,
  });
  const missing = stdout.toString().trim().replaceAll('\n', ' and ');
  if (!missing) return;
  throw new Fault(
    `The verifier needs ${missing}, which the image lacks, so no agent could pass. ` +
      'Install it in an image of your own (sandbox.dockerfile), or change verification.',
    { source: 'sandbox', remedy: 'give_up' },
  );
}

/** Throws a Fault where the hidden files are larger than the sandbox's disk, before any agent is paid for. */
export async function checkHiddenFilesFit({ verification, sandbox }: Task, openBlob: OpenBlob): Promise<void> {
  const files = runsCommand(verification) ? verification.files : undefined;
  if (!files) return;
  const contents =
    'text' in files ? Object.values(files.text).map((text) => Buffer.from(text)) : [await openBlob(files.archive)];
  const megabytes = Math.ceil(contents.reduce((sum, content) => sum + content.length, 0) / 2 ** 20);
  const allowed = diskAllowanceMb(sandbox);
  if (megabytes <= allowed) return;
  throw new Fault(
    `The task's verification.files take ${megabytes} MB, and the sandbox's disk holds ${allowed} MB. Raise sandbox.disk_mb.`,
    { source: 'sandbox', remedy: 'give_up' },
  );
}

/** The programs that the verifier is sure to call, as far as its text shows. */
export function programsNeededBy({ verification, input, sandbox }: Task): string[] {
  if (runsCommand(verification)) return programsIn(restoreCredentials(verification.command), input);
  const isDefaultImage = !sandbox.image && !sandbox.dockerfile;
  if (verification?.type !== 'code' || isDefaultImage) return [];
  const asksForPython = /\bpython\b/i.test(input) && !/\b((java|type)script|[jt]s|node)\b/i.test(input);
  return (verification.file?.endsWith('.py') ?? asksForPython) ? ['python3'] : [];
}
