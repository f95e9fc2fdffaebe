import { z } from 'zod';
import { BUILT_IN_TOOLS } from '../schemas/built-in-tools.ts';
import { parseJson } from '../schemas/exact-number.ts';
import { asText, canonicalJson, type JsonObject, tryParseShallowJson } from '../schemas/json.ts';
import { type RecordedExchange, recordedExchangeSchema } from '../schemas/routes.ts';
import { type RecordedCall, recordedCallSchema } from '../schemas/task.ts';
import { type ToolSpec, wireName } from '../schemas/tools.ts';
import type { ListedTool, OpenToolSource, ToolResult } from './source.ts';

const recordingSchema = z.array(z.union([recordedCallSchema, recordedExchangeSchema]));
const MISS: ToolResult = { outcome: 'recording_miss', result: 'No result is recorded for this call.' };

/** A recorded result, under the key of the call that it answers. */
type Answer = [key: string, result: ToolResult];

/**
 * Recorded calls, or the requests of a HAR file, that answer in place of every tool. Each answers once, and repeats go
 * in their recorded order.
 */
export const openRecording: OpenToolSource = async ({ task, described, readBlob }) => {
  if (!task.recording) return undefined;
  const entries = recordingSchema.parse(parseJson(`${await readBlob(task.recording)}`));
  const calls = entries.filter((entry) => 'tool' in entry);
  const exchanges = entries.filter((entry) => 'request' in entry);
  const unused = new Map<string, ToolResult[]>();
  for (const [key, result] of [...calls.map(answerOf), ...(await answersOf(exchanges, described))]) {
    if (!unused.get(key)?.push(result)) unused.set(key, [result]);
  }
  const take = (name: string, args: JsonObject): ToolResult => unused.get(keyOf(name, args))?.shift() ?? MISS;

  const recorded = [...new Set(calls.map((call) => call.tool))].map(
    (name) => BUILT_IN_TOOLS.find((tool) => tool.name === name) ?? describeFrom(calls, name),
  );
  const tools = [...described, ...recorded];
  const isOffered = ({ name }: ListedTool): boolean => task.tools_available?.includes(name) ?? tools.length === 0;
  const origins = [...new Set(exchanges.map(({ request }) => new URL(request.url).origin))];
  const isHar = exchanges.length > 0;
  return {
    // A HAR file says nothing about the workspace or a service, and a shell is a way to make its requests.
    list: () => (isHar ? tools.filter(({ service }) => !service) : [...tools, ...BUILT_IN_TOOLS.filter(isOffered)]),
    call: async (name, args) => take(wireName(name), args),
    ...(isHar && { unrouted: { origins, call: take } }),
  };
};

function answerOf({ tool, arguments: args, result, is_error, status }: RecordedCall): Answer {
  // A trace keeps a result as text, and so does a recording that was made from one.
  const value = (typeof result === 'string' && /^[{[]/.test(result) && tryParseShallowJson(result)) || result;
  const reply = { status, value: is_error && typeof value === 'string' ? undefined : value };
  return [keyOf(wireName(tool), args), { outcome: is_error ? 'tool_error' : 'ok', result: asText(result), reply }];
}

/** A recorded request is read as a live one is, so it also answers its tool over MCP and for the built-in agent. */
async function answersOf(exchanges: readonly RecordedExchange[], tools: readonly ToolSpec[]): Promise<Answer[]> {
  if (exchanges.length === 0) return [];
  const router = new (await import('./routes/router.ts')).Router(tools);
  const answers = exchanges.map(async ({ request, response: { base64, ...head } }): Promise<Answer[]> => {
    const call = await router.read({ ...request, url: new URL(request.url), body: Buffer.from(request.body) });
    const body = Buffer.from(base64, 'base64');
    const outcome = head.status < 400 ? 'ok' : 'tool_error';
    const key = keyOf(call.isRouted ? wireName(call.name) : call.name, call.args);
    return call.problem ? [] : [[key, { outcome, result: body.toString(), reply: { recorded: { ...head, body } } }]];
  });
  return (await Promise.all(answers)).flat();
}

/** A recorded tool that the suite does not describe. Its name and its calls stand in for what no line says. */
function describeFrom(calls: readonly RecordedCall[], name: string): ListedTool {
  const own = calls.filter((call) => call.tool === name);
  const properties = Object.fromEntries(own.flatMap((call) => Object.keys(call.arguments)).map((key) => [key, {}]));
  return {
    name,
    description: own.find((call) => call.description)?.description ?? name,
    effect: null,
    parameters: own.find((call) => call.parameters)?.parameters ?? { type: 'object', properties },
  };
}

function keyOf(name: string, args: JsonObject): string {
  return canonicalJson([name, args]);
}
