import type { Command } from 'commander';
import { type RunStatus, readStatus } from '../../api/run/status.ts';
import { oneLine, paragraphs, tableLines } from '../../core/report/render/screen.ts';
import { isOwnQueue } from '../../core/schemas/queues.ts';
import { usd } from '../../core/util/format.ts';
import { clip, count } from '../../core/util/text.ts';
import { RUN_ARGUMENT } from '../flags.ts';
import { printJson } from '../output.ts';

const SHOWN = { shards: 20, errors: 10 };
const COLUMNS = ['shard', 'planned', 'passed', 'failed', 'errored', 'pending'] as const;

export default function status(command: Command): void {
  command
    .argument(...RUN_ARGUMENT)
    .option('--json', 'Print JSON, with every shard and error')
    .action(async (reference: string, flags: { json?: boolean }) => {
      const found = await readStatus(reference);
      if (flags.json) printJson(found);
      else process.stdout.write(paragraphs([overview(found), shardTable(found), errorList(found), advice(found)]));
    });
}

function overview(run: RunStatus): string[] {
  const { planned, passed, failed, errored, pending, skipped } = run.trials;
  const rest = skipped ? `${skipped} skipped by --decide` : `${pending} pending`;
  const cause = run.status === 'incomplete' && run.state !== 'finished' ? ` (${run.state})` : '';
  return [
    `Run ${run.run_id} of ${run.suite}: ${run.status}${cause}`,
    ...(run.reason ? [run.reason] : []),
    `${count(planned, 'trial')}: ${passed} passed, ${failed} failed, ${errored} errored, ${rest}`,
    `Spent ${usd(run.spent_usd)}${run.budget_usd === null ? '' : ` of a budget of ${usd(run.budget_usd)}`}`,
  ].map(oneLine);
}

/** In a long run, those with errors come first and then those under way. */
function shardTable({ shards }: RunStatus): string[] {
  const interest = ({ errored, pending, planned }: RunStatus['shards'][number]): number =>
    errored > 0 ? 2 : Number(pending > 0 && pending < planned);
  const shown = shards
    .toSorted((a, b) => interest(b) - interest(a))
    .slice(0, SHOWN.shards)
    .sort((a, b) => a.shard - b.shard);
  const rows = shown.map((shard) => COLUMNS.map((column) => String(shard[column])));
  const lines = tableLines({ head: [...COLUMNS], rows }, 0);
  return [...lines, ...leftOut(shards.length - shown.length, 'more shard')];
}

function errorList({ errors }: RunStatus): string[] {
  const lines = errors
    .slice(0, SHOWN.errors)
    .map(
      ({ trials, task_id, shard, message }) =>
        `${count(trials, 'trial')}, such as ${task_id} in shard ${shard}: ${clip(message, 600)}`,
    );
  return [...lines.map(oneLine), ...leftOut(errors.length - lines.length, 'more error')];
}

function leftOut(number: number, noun: string): string[] {
  return number > 0 ? [`… and ${count(number, noun)}, which --json lists`] : [];
}

function advice({ run_id, status, polled, queue, trials }: RunStatus): string[] {
  if (polled === false) {
    const standing = isOwnQueue(queue) ? [] : [`Or start a standing worker: passk worker --queue ${queue}`];
    return [`No worker polls this run. To continue: passk resume ${run_id}`, ...standing];
  }
  if (status === 'running' || status === 'complete') return [];
  if (status === 'incomplete' && trials.pending === 0)
    return [`To run the errored trials again: passk retry ${run_id}`];
  return [`To continue: passk resume ${run_id}`];
}
