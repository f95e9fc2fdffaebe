import { availableParallelism, totalmem } from 'node:os';
import setUp from '../support/global-setup.ts';

// Each is a file in this folder whose default export yields rows of the table.
const USUAL = ['throughput', 'slow-model', 'latency', 'resume', 'commands', 'gateway', 'report', 'viewer'];

const names = process.argv.length > 2 ? process.argv.slice(2) : USUAL;
await setUp();
console.log(`Node ${process.version}, ${availableParallelism()} cores, ${Math.round(totalmem() / 2 ** 30)} GiB\n`);
console.log('| Benchmark | Measured | Target |\n|---|---|---|');
for (const name of names) {
  const { default: benchmark } = await import(`./${name}.ts`);
  for await (const { name, measured, target, met } of benchmark()) {
    console.log(`| ${name} | ${measured} | ${target}${met === false ? ' (missed)' : ''} |`);
  }
}
