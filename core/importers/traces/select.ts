import { UsageError } from '../../schemas/errors.ts';
import { notice } from '../../util/context.ts';
import { shuffled } from '../../util/random.ts';
import { count } from '../../util/text.ts';
import { Collection, type FoundTrace } from './collect.ts';
import type { TraceRecord } from './readers/registry.ts';
import type { Spill } from './spill.ts';

/** A report takes some 5 KB of memory for each trace. This many keep the command under 500 MB. */
export const DEFAULT_SAMPLE = 50_000;

/** Reads the files, says what they held, and gives the traces to grade, in a seeded order. */
export async function selectTraces(
  files: readonly string[],
  spill: Spill<TraceRecord>,
  { sample, seed = 0 }: { sample?: number; seed?: number },
): Promise<{ traces: FoundTrace[]; left_out: string[] }> {
  const collection = new Collection(spill);
  await collection.read(files);
  const { traces: found, problems, unreadable, duplicates } = collection;
  const usable = [...found.values()].filter((trace) => trace.showsAgent);
  const traces = shuffled(usable, seed, (trace) => trace.identity).slice(0, sample ?? DEFAULT_SAMPLE);
  const idle = [...found.values()].filter((trace) => !trace.showsAgent);
  const cap = sample ? 'the sample' : `the random ${count(DEFAULT_SAMPLE, 'trace')} that ingest grades by default`;
  const unsampled = usable.length - traces.length;
  const left_out = [
    unsampled > 0 && `${count(unsampled, 'trace')} beyond ${cap}. --sample ${usable.length} grades all.`,
    idle.length > 0 &&
      `${count(idle.length, 'trace')} with no model reply and no tool call, as in a health check, a lone embedding ` +
        `or a trace cut short. The first is ${idle[0]?.name}.`,
    duplicates > 0 && `${count(duplicates, 'duplicate')}.`,
    unreadable > 0 && `${count(unreadable, 'unreadable record')}.`,
    ...problems,
    unreadable > problems.length && `${unreadable - problems.length} more of them.`,
  ].filter((line) => line !== false);

  const read = `Read ${count(found.size, 'trace')} from ${count(files.length, 'file')}.`;
  const summary = [read, ...left_out.map((what) => `Left out: ${what}`)].join('\n');
  if (traces.length === 0) throw new UsageError(`There is no trace to grade. ${summary}`);
  notice(summary);
  return { traces, left_out };
}
