import type { ExecResult } from '../../sandbox/types.ts';
import type { HistoryMessage } from '../../schemas/conversation.ts';
import { clip } from '../../util/text.ts';
import { type Driver, type DriverContext, LOAD_ERROR, MAX_OUTPUT_BYTES, type TurnFailure } from './driver.ts';
import { openingForPreset } from './inputs.ts';
import { commandOf } from './presets.ts';

const MESSAGES_FILE = '.passk-messages.json';

/** Runs a version's `command` or preset once for each user turn. */
export function createCommandDriver(context: DriverContext): Driver {
  const { sandbox, version, gateway, attachments, masked } = context;
  const runs: Promise<ExecResult>[] = [];

  async function takeTurn(text: string, earlier: readonly HistoryMessage[]): Promise<{ answer: string } | TurnFailure> {
    const env = { ...context.env };
    const opensPreset = version.agent !== undefined && runs.length === 0;
    if (earlier.length > 0 && !opensPreset) {
      const data = Buffer.from(JSON.stringify([...earlier, { role: 'user', content: text }]));
      await sandbox.putFiles('agent', [{ type: 'file', path: MESSAGES_FILE, data, executable: false }]);
      env.PASSK_MESSAGES = `${sandbox.paths.agent}/${MESSAGES_FILE}`;
    }
    const stdin = opensPreset ? openingForPreset(text, [...earlier], attachments) : text;
    const run = sandbox.exec({ command: commandOf(version), stdin, env, maxOutputBytes: MAX_OUTPUT_BYTES });
    runs.push(run);
    const result = await run;
    return result.exitCode === 0 ? { answer: result.stdout.toString() } : failureOf(result);
  }

  function failureOf({ exitCode, stdout, stderr }: ExecResult): TurnFailure {
    const said = clip(`${masked(stderr)}`.trim() || `${masked(stdout)}`.trim(), 600);
    const failure = `exited with status ${exitCode}${said && `: ${said}`}`;
    const isLoadError = exitCode === 126 || exitCode === 127 || LOAD_ERROR.test(`${stderr}`);
    return isLoadError && runs.length === 1 && !gateway.wasContacted
      ? { failure, advice: "The agent could not start. Check the version's command, files and install." }
      : { failure };
  }

  async function log(): Promise<Buffer> {
    const ended = await Promise.allSettled(runs);
    const outputs = ended.flatMap((run) => (run.status === 'fulfilled' ? [run.value.stderr] : []));
    const stderr = masked(Buffer.concat(outputs));
    // One turn's is capped already, with its start kept.
    return outputs.length > 1 ? stderr.subarray(-MAX_OUTPUT_BYTES) : stderr;
  }

  return { takeTurn, log };
}
