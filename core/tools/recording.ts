import { z } from 'zod';
import { BUILT_IN_TOOLS } from '../schemas/built-in-tools.ts';
import { parseJson } from '../schemas/exact-number.ts';
import { canonicalJson, type JsonObject } from '../schemas/json.ts';
import { type RecordedCall, recordedCallSchema } from '../schemas/task.ts';
import { wireName } from '../schemas/tools.ts';
import { asText, type ListedTool, type OpenToolSource } from './source.ts';

/** Recorded calls that answer in place of every tool. Each answers once, and repeats go in their recorded order. */
export const openRecording: OpenToolSource = async ({ task, described, readBlob }) => {
  if (!task.recording) return undefined;
  const calls = z.array(recordedCallSchema).parse(parseJson(`${await readBlob(task.recording)}`));
  const unused = new Map<string, RecordedCall[]>();
  for (const call of calls) {
    const key = keyOf(call.tool, call.arguments);
    unused.set(key, [...(unused.get(key) ?? []), call]);
  }
  const recorded = [...new Set(calls.map((call) => call.tool))].map(
    (name) => BUILT_IN_TOOLS.find((tool) => tool.name === name) ?? describeFrom(calls, name),
  );
  const tools = [...described, ...recorded];
  const isOffered = ({ name }: ListedTool): boolean => task.tools_available?.includes(name) ?? tools.length === 0;
  return {
    list: () => [...tools, ...BUILT_IN_TOOLS.filter(isOffered)],
    async call(name, args) {
      const call = unused.get(keyOf(name, args))?.shift();
      if (!call) return { outcome: 'recording_miss', result: 'No result is recorded for this call.' };
      return { outcome: call.is_error ? 'tool_error' : 'ok', result: asText(call.result) };
    },
  };
};

/** Stands in for the description of a recorded tool that the suite does not describe. */
function describeFrom(calls: readonly RecordedCall[], name: string): ListedTool {
  const names = calls.filter((call) => call.tool === name).flatMap((call) => Object.keys(call.arguments));
  const properties = Object.fromEntries(names.map((argument) => [argument, {}]));
  return { name, description: name, effect: null, parameters: { type: 'object', properties } };
}

function keyOf(tool: string, args: JsonObject): string {
  return canonicalJson([wireName(tool), args]);
}
