import { z } from 'zod';
import { FileRefused, type Sandbox } from '../sandbox/types.ts';
import type { JsonObject } from '../schemas/json.ts';

const MAX_OUTPUT_BYTES = 30_000;
const MAX_READ_BYTES = 100_000;
const MAX_EDIT_BYTES = 8 * 2 ** 20;

type Outcome = { outcome: 'ok' | 'tool_error'; result: string };
type WorkspaceTool = (sandbox: Sandbox, args: JsonObject) => Promise<Outcome>;

const ok = (result: string): Outcome => ({ outcome: 'ok', result });
const error = (result: string): Outcome => ({ outcome: 'tool_error', result });

function tool<Name extends string>(
  names: Name[],
  run: (sandbox: Sandbox, args: Record<Name, string>) => Promise<Outcome>,
): WorkspaceTool {
  const schema = z.object(Object.fromEntries(names.map((name) => [name, z.string()])));
  return (sandbox, args) =>
    run(sandbox, schema.parse(args) as Record<Name, string>).catch((cause: unknown) =>
      cause instanceof FileRefused ? error(cause.message) : Promise.reject(cause),
    );
}

const bash = tool(['command'], async (sandbox, { command }) => {
  if (command.includes('\0')) return error('A command cannot hold a NUL character.');
  const { exitCode, stdout, stderr, truncated } = await sandbox.exec({ command, maxOutputBytes: MAX_OUTPUT_BYTES });
  const remarks = [
    truncated && '[the middle of the output is left out]',
    exitCode !== 0 && `[exit status ${exitCode}]`,
  ];
  const text = [stdout.toString(), stderr.toString(), ...remarks].filter(Boolean).join('\n') || '[no output]';
  return exitCode === 0 ? ok(text) : error(text);
});

const read = tool(['path'], async (sandbox, { path }) => {
  const { data, truncated } = await sandbox.readFile(path, MAX_READ_BYTES);
  return ok(truncated ? `${data}\n[the file goes on past ${MAX_READ_BYTES} bytes]` : data.toString() || '[empty file]');
});

const write = tool(['path', 'content'], async (sandbox, { path, content }) => {
  await sandbox.writeFile(path, Buffer.from(content));
  return ok(`Wrote ${path}`);
});

/** Works on bytes, so that the rest of a file that is not UTF-8 stays as it is. */
const edit = tool(['path', 'old', 'new'], async (sandbox, { path, old, new: replacement }) => {
  if (old === '') return error('`old` is empty. Give the text to replace, or use Write.');
  const { data, truncated } = await sandbox.readFile(path, MAX_EDIT_BYTES);
  if (truncated) return error(`${path} is over ${MAX_EDIT_BYTES} bytes, which is too large for Edit.`);
  const at = data.indexOf(old);
  if (at < 0) return error(`${path} does not hold that text.`);
  if (data.includes(old, at + 1)) return error(`${path} holds that text more than once. Give more of its context.`);
  const rest = data.subarray(at + Buffer.byteLength(old));
  await sandbox.writeFile(path, Buffer.concat([data.subarray(0, at), Buffer.from(replacement), rest]));
  return ok(`Edited ${path}`);
});

/** The built-in tools, by name. They act with the agent's own rights. */
export const WORKSPACE_TOOLS: ReadonlyMap<string, WorkspaceTool> = new Map([
  ['Bash', bash],
  ['Read', read],
  ['Write', write],
  ['Edit', edit],
]);
