import { z } from 'zod';
import { parseJson } from '../schemas/exact-number.ts';
import { canonicalJson, type JsonObject } from '../schemas/json.ts';
import { type RecordedCall, recordedCallSchema } from '../schemas/task.ts';
import { type ToolSpec, wireName } from '../schemas/tools.ts';

/** Recorded calls that answer in place of the tools. Each answers once, and repeats go in their recorded order. */
export class Recording {
  readonly #calls: RecordedCall[];
  readonly #unused = new Map<string, RecordedCall[]>();

  constructor(blob: Buffer) {
    this.#calls = z.array(recordedCallSchema).parse(parseJson(blob.toString()));
    for (const call of this.#calls) {
      const key = keyOf(call.tool, call.arguments);
      this.#unused.set(key, [...(this.#unused.get(key) ?? []), call]);
    }
  }

  take(tool: string, args: JsonObject): RecordedCall | undefined {
    return this.#unused.get(keyOf(tool, args))?.shift();
  }

  /** Stand-in descriptions, for recorded tools that the suite does not describe. */
  specs(): ToolSpec[] {
    return [...new Set(this.#calls.map((call) => call.tool))].map((name) => {
      const names = this.#calls.filter((call) => call.tool === name).flatMap((call) => Object.keys(call.arguments));
      const properties = Object.fromEntries(names.map((argument) => [argument, {}]));
      return { name, description: name, effect: 'write', parameters: { type: 'object', properties } };
    });
  }
}

function keyOf(tool: string, args: JsonObject): string {
  return canonicalJson([wireName(tool), args]);
}
