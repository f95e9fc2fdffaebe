import { z } from 'zod';
import { FileRefused, type Sandbox } from '../sandbox/types.ts';
import { BUILT_IN_TOOLS, DEFAULT_BASH_SECONDS } from '../schemas/built-in-tools.ts';
import type { JsonObject } from '../schemas/json.ts';
import type { BUILT_IN_TOOL_NAMES } from '../schemas/tools.ts';
import { MAX_IMAGE_MB, mediaTypeOf } from '../util/media-type.ts';
import type { OpenToolSource, ToolResult } from './source.ts';

const MAX_OUTPUT_BYTES = 30_000;
const MAX_READ_BYTES = 100_000;
const MAX_EDIT_BYTES = 8 * 2 ** 20;

type WorkspaceToolName = (typeof BUILT_IN_TOOL_NAMES)[number];
type WorkspaceTool = (sandbox: Sandbox, args: JsonObject) => Promise<ToolResult>;

const ok = (result: string): ToolResult => ({ outcome: 'ok', result });
const error = (result: string): ToolResult => ({ outcome: 'tool_error', result });

const text = z.string();

function tool<Shape extends z.ZodRawShape>(
  shape: Shape,
  run: (sandbox: Sandbox, args: z.infer<z.ZodObject<Shape>>) => Promise<ToolResult>,
): WorkspaceTool {
  const schema = z.object(shape);
  return (sandbox, args) =>
    run(sandbox, schema.parse(args)).catch((cause: unknown) =>
      cause instanceof FileRefused ? error(cause.message) : Promise.reject(cause),
    );
}

const bashArguments = { command: text, timeout_seconds: z.number().default(DEFAULT_BASH_SECONDS) };

const bash = tool(bashArguments, async (sandbox, { command, timeout_seconds: timeoutSeconds }) => {
  if (command.includes('\0')) return error('A command cannot hold a NUL character.');
  if (timeoutSeconds <= 0) return error('timeout_seconds must be more than 0.');
  const ran = await sandbox.exec({ command, timeoutSeconds, maxOutputBytes: MAX_OUTPUT_BYTES });
  const failure = ran.timedOut
    ? `[timed out after ${timeoutSeconds} s: raise timeout_seconds, or run it in the background with &]`
    : ran.exitCode !== 0 && `[exit status ${ran.exitCode}]`;
  const remarks = [ran.truncated && '[the middle of the output is left out]', failure];
  const output = [ran.stdout.toString(), ran.stderr.toString(), ...remarks].filter(Boolean).join('\n');
  return failure ? error(output) : ok(output || '[no output]');
});

const read = tool({ path: text }, async (sandbox, { path }) => {
  const { data, truncated } = await sandbox.readFile(path, MAX_READ_BYTES);
  const mediaType = mediaTypeOf(data);
  if (mediaType?.startsWith('image/')) return readImage(sandbox, path, mediaType);
  return ok(truncated ? `${data}\n[the file goes on past ${MAX_READ_BYTES} bytes]` : data.toString() || '[empty file]');
});

async function readImage(sandbox: Sandbox, path: string, media_type: string): Promise<ToolResult> {
  const { data, truncated } = await sandbox.readFile(path, MAX_IMAGE_MB * 2 ** 20);
  if (truncated) return error(`${path} is over ${MAX_IMAGE_MB} MB, the limit for an image. Scale it down.`);
  const image = { type: 'image', media_type, base64: data.toString('base64') } as const;
  return { ...ok(`[${media_type}, ${data.length} bytes]`), image };
}

const write = tool({ path: text, content: text }, async (sandbox, { path, content }) => {
  await sandbox.writeFile(path, Buffer.from(content));
  return ok(`Wrote ${path}`);
});

/** Works on bytes, so that the rest of a file that is not UTF-8 stays as it is. */
const edit = tool({ path: text, old: text, new: text }, async (sandbox, { path, old, new: replacement }) => {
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

const TOOLS: Record<WorkspaceToolName, WorkspaceTool> = { Bash: bash, Read: read, Write: write, Edit: edit };

/** Bash, Read, Write and Edit. They act with the agent's own rights. */
export const openWorkspaceTools: OpenToolSource = async () => ({
  builtIn: true,
  list: () => BUILT_IN_TOOLS,
  call: (name, args, sandbox) => TOOLS[name as WorkspaceToolName](sandbox, args),
});
