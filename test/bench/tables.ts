import { createCli, folderOf } from '../support/cli.ts';
import { row, timed, watchPeakMemory } from './support.ts';

const TEMPLATE = {
  each: 'cases.csv',
  task_id: '{{id}}',
  input: 'The customer says: {{message}}',
  expect: { answer: { contains: ['{{expected}}', '{{amount}}'] } },
};

async function validate(rows) {
  const lines = Array.from(
    { length: rows },
    (_, id) => `${id},"Order A-${id} was charged twice, and I want a refund.",refund ${id},${id % 90}.50`,
  );
  const suite = folderOf({ 'tasks/t.json': TEMPLATE, 'cases.csv': `id,message,expected,amount\n${lines.join('\n')}` });
  const { child, ended } = createCli().start(['validate', suite, '--json']);
  const peak = watchPeakMemory(child);
  const { value, seconds } = await timed(() => ended);
  if (value.status !== 0 || JSON.parse(value.stdout).tasks !== rows) throw new Error(value.stderr);
  return { seconds, megabytes: peak() };
}

export default async function* tables() {
  const tenth = await validate(10_000);
  const { seconds, megabytes } = await validate(100_000);
  const measured = `${seconds.toFixed(1)} s, ${Math.round(megabytes)} MB`;
  yield row('Validating 100,000 rows', measured, '10 s, 500 MB', seconds < 10 && megabytes < 500);
  yield row('Against 10,000 rows', `${(seconds / tenth.seconds).toFixed(1)}×`, '10×', seconds < 10 * tenth.seconds);
}
