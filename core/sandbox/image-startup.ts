import { shellWord } from '../util/shell.ts';
import { sandboxFault } from './docker-errors.ts';
import { tailOf } from './run-script.ts';
import type { Sandbox } from './types.ts';

const STARTUP_SECONDS = 120;
/** An ENTRYPOINT that has not run its arguments after this many twentieths of a second is taken to be a server. */
const ENTRYPOINT_POLLS = 200;
/** A server that it starts in the background is up once every process has been idle this many times in a row. */
const IDLE_POLLS = 3;
const MAX_OUTPUT_BYTES = 2 ** 20;
const MARK = 'PASSK_ENVIRONMENT_FOLLOWS';
/** These belong to one shell, or to one command. */
const NOT_KEPT = /^(_|PWD|OLDPWD|SHLVL|HOME|PS1|PASSK_COMMAND)$/;

/** /etc/profile is left out, since Debian's replaces the image's PATH. An interactive bash has read ~/.bashrc already. */
const PRINT_ENVIRONMENT = `for file in /etc/profile.d/*.sh; do [ -r "$file" ] && . "$file"; done
for file in ~/.bash_profile ~/.bash_login ~/.profile; do [ -r "$file" ] && { . "$file"; break; }; done
echo ${MARK}; cat /proc/self/environ`;

/** Runs the image's ENTRYPOINT in the background, and waits until it has handed over to its arguments and gone idle. */
export async function runEntrypoint(sandbox: Sandbox, entrypoint: readonly string[]): Promise<void> {
  const command = `began=/tmp/.passk-began polls=0
${entrypoint.map(shellWord).join(' ')} sh -c ': > "$0"; exec sleep 2147483647' $began &
until [ -e $began ] || [ $((polls += 1)) -gt ${ENTRYPOINT_POLLS} ]; do
  kill -0 $! 2>/dev/null || { wait $!; exit; }
  sleep 0.05
done
rm -f $began
idle=0
until [ $((idle += 1)) -gt ${IDLE_POLLS} ] || [ $((polls += 1)) -gt ${ENTRYPOINT_POLLS} ]; do
  sleep 0.05
  for stat in /proc/[0-9]*/stat; do
    read -r pid state < $stat && [ $pid != $$ ] && [ $pid != $PPID ] && case \${state##*\\) } in [RD]*) idle=0 ;; esac
  done 2>/dev/null
done
exit 0`;
  await runAtStart(sandbox, command, "The image's ENTRYPOINT");
}

/** The variables that the shell's start-up files set. They are read once, so the agent's edits reach no verifier. */
export async function readStartupEnvironment(sandbox: Sandbox): Promise<Record<string, string>> {
  const subject = "The image's shell start-up files";
  const output = await runAtStart(
    sandbox,
    `"$(command -v bash || echo sh)" -ic ${shellWord(PRINT_ENVIRONMENT)}`,
    subject,
  );
  const [, environment] = output.split(`${MARK}\n`);
  if (environment === undefined) throw failure(`${subject} ended the shell.`, output);
  const variables = environment.split('\0').map((variable) => variable.split(/=(.*)/s, 2));
  return Object.fromEntries(variables.filter(([name = '', value]) => value !== undefined && !NOT_KEPT.test(name)));
}

async function runAtStart(sandbox: Sandbox, command: string, subject: string): Promise<string> {
  const ran = await sandbox.exec({ command, timeoutSeconds: STARTUP_SECONDS, maxOutputBytes: MAX_OUTPUT_BYTES });
  if (ran.exitCode === 0) return ran.stdout.toString();
  const how = ran.timedOut ? `ran for over ${STARTUP_SECONDS} seconds` : `ended with status ${ran.exitCode}`;
  throw failure(`${subject} ${how}.`, `${ran.stdout}${ran.stderr}`);
}

function failure(what: string, output: string): Error {
  return sandboxFault(
    `${what} Fix the image, or set sandbox.image_startup: false.\n${tailOf(output)}`.trim(),
    'give_up',
  );
}
