import { compileFunction } from 'node:vm';
import { diff, Unparsed } from '../../core/schemas/patch.ts';
import { allowBigIntsInJson, parseWithBigInts, restoreBigInts, withBigInts } from './bigints.ts';
import { encodeFrame, frameParser } from './frames.ts';
import type { Methods } from './protocol.ts';
import { readFrom, writeAll } from './streams.ts';
import { TOOL_CALL_SECONDS, withinTime } from './time-limit.ts';
import type { ToolCall } from './tool-client.ts';

// The process that runs a suite's tools.

/** The descriptor on which the supervisor talks to it. */
const STREAM = 3;

/** The parts of Standard Schema and Standard JSON Schema that zod objects have. */
interface StandardSchema {
  validate(value: unknown): Promise<Validated> | Validated;
  jsonSchema?: { input(options: { target: string }): object };
}

interface Validated {
  value?: unknown;
  issues?: { message: string; path?: PropertyKey[] }[];
}

interface SuiteTool {
  parameters?: { '~standard'?: StandardSchema };
  run(args: unknown, context: { state: unknown; approved?: boolean }): unknown;
}

let tools = new Map<string, SuiteTool>();
let state: unknown;
/** The JSON of each fixture, by name. */
const fixtures = new Map<string, string>();

function mapFixtures(read: (json: string) => unknown): unknown {
  return Object.fromEntries(Array.from(fixtures, ([name, json]) => [name, read(json)]));
}

function messageOf(error: unknown): string {
  return error instanceof Error ? error.message || error.name : String(error);
}

function load(bundle: string): void {
  const module: { exports: { default?: unknown } } = { exports: {} };
  compileFunction(bundle, ['module', 'exports', 'require'], { filename: 'tools.ts' })(module, module.exports, require);
  const exported = module.exports.default;
  if (typeof exported !== 'object' || exported === null || Array.isArray(exported)) {
    throw new Error('tools.ts must `export default` an object of tools by name.');
  }
  tools = new Map(Object.entries(exported));
}

/** The worker checks these descriptions, and words what is wrong with them. */
function describe(name: string, tool: SuiteTool): object {
  const described = { name, keys: { ...tool, run: typeof tool?.run } };
  const standard = tool?.parameters?.['~standard'];
  if (!standard) return described;
  try {
    if (!standard.jsonSchema) throw new Error('it needs the full zod, 4.2 or later');
    const parameters = { ...standard.jsonSchema.input({ target: 'draft-2020-12' }), $schema: undefined };
    return { name, keys: { ...described.keys, parameters } };
  } catch (error) {
    throw new Error(`the parameters of "${name}" have no JSON Schema: ${messageOf(error)}`);
  }
}

async function checkArguments(tool: SuiteTool, args: unknown): Promise<Validated> {
  const exact = withBigInts(args);
  const schema = tool.parameters?.['~standard'];
  const checked = (await schema?.validate(exact)) ?? { value: exact };
  if (!schema || !checked.issues) return checked;
  const rounded = await schema.validate(JSON.parse(JSON.stringify(args)));
  return rounded.issues ? rounded : { value: restoreBigInts(rounded.value, exact) };
}

async function callTool({ name, args, approved }: Methods['callTool']): Promise<object> {
  const tool = tools.get(name);
  if (!tool) throw new Error('there is no such tool');
  try {
    const { value, issues } = await withinTime(TOOL_CALL_SECONDS, () => checkArguments(tool, args));
    if (issues) {
      const lines = issues.map(({ path, message }) => (path?.length ? `${path.join('.')}: ${message}` : message));
      return { outcome: 'invalid_arguments', message: lines.join('; ') };
    }
    const result = await withinTime(TOOL_CALL_SECONDS, () => tool.run(value, { state, approved }));
    return { outcome: 'ok', value: typeof result === 'function' ? null : (result ?? null) };
  } catch (error) {
    const { status } = Object(error);
    const isStatus = Number.isInteger(status) && status >= 400 && status <= 599;
    return { outcome: 'tool_error', message: messageOf(error), ...(isStatus && { status }) };
  }
}

function answer(call: ToolCall, body: Buffer): unknown {
  switch (call.method) {
    case 'loadFixture':
      return void fixtures.set(call.params.name, body.toString());
    case 'loadTools':
      state = mapFixtures(parseWithBigInts);
      return load(body.toString());
    case 'describeTools':
      return Array.from(tools, ([name, tool]) => describe(name, tool));
    case 'callTool':
      return callTool(call.params);
    case 'stateChanges':
      return diff(
        mapFixtures((json) => new Unparsed(json, parseWithBigInts)),
        state,
      );
  }
}

async function serve(call: ToolCall, body: Buffer): Promise<void> {
  try {
    writeAll(STREAM, encodeFrame({ id: call.id, value: await answer(call, body) }));
  } catch (error) {
    writeAll(STREAM, encodeFrame({ id: call.id, error: messageOf(error) }));
  }
}

allowBigIntsInJson();
readFrom(
  STREAM,
  frameParser(Number.POSITIVE_INFINITY, (header, body) => serve(header as ToolCall, body)),
);
