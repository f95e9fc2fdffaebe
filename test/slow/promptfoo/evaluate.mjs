// Runs promptfoo on the config in the current folder, and prints each verdict. Arguments: its install folder, repeats.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

// promptfoo reports even that its telemetry is off. Only the scripted provider may be reached.
const send = globalThis.fetch;
globalThis.fetch = (url, options) =>
  new URL(url.url ?? url).hostname === '127.0.0.1' ? send(url, options) : Promise.reject(new Error('Not on loopback'));

const [folder, repeat] = process.argv.slice(2);
const require = createRequire(`${folder}/`);
const config = require('js-yaml').load(readFileSync('promptfooconfig.yaml', 'utf8'));
// promptfoo's CommonJS build crashes when it logs an error.
const promptfoo = await import(`${folder}/node_modules/promptfoo/dist/src/index.js`);
const evaluation = await promptfoo.evaluate(config, {
  cache: false,
  maxConcurrency: 1,
  repeat: Number(repeat),
});
const { results } = await evaluation.toEvaluateSummary();
console.log(`\n${JSON.stringify(results.map(({ prompt, success }) => [prompt.raw, success]))}`);
process.exit(0);
