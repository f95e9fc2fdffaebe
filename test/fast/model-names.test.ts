import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { freezePrices } from '../../core/models/prices.ts';
import { packagePath } from '../../core/package-path.ts';

/** What users read or copy: the docs, the examples, and the messages and templates of the commands. */
const FOLDERS = ['docs', 'examples', 'cli', 'api', 'core/schemas', 'core/suite'];
const MODEL_NAME = /(openrouter\/anthropic\/)?\b(claude-(?:opus|sonnet|haiku|fable|\d)|gpt-\d)[\w.-]*(?<![.-])/g;
/** OpenAI's SDK goes on listing models after their retirement, so its list alone would let these through. */
const RETIRED = /^gpt-(3|4|5(?!\.\d))/;

const read = (path) => readFileSync(packagePath(path), 'utf8');

function listedBySdk(path, type) {
  const [, union] = new RegExp(`export type ${type} =([^;]*);`).exec(read(`node_modules/${path}`));
  return [...union.matchAll(/'([^']+)'/g)].map(([, name]) => name);
}

function namedModels() {
  const files = FOLDERS.flatMap((folder) =>
    readdirSync(packagePath(folder), { recursive: true }).map((path) => join(folder, path)),
  ).filter((path) => /\.(md|ya?ml|ts|py)$/.test(path) && !/\/(node_modules|results)\//.test(path));
  return ['README.md', ...files].flatMap((file) =>
    [...new Set(read(file).match(MODEL_NAME))].map((name) => ({ file, name })),
  );
}

test('every model that users are shown is current and has a price', () => {
  const listed = new Set([
    ...listedBySdk('@anthropic-ai/sdk/resources/messages/messages.d.ts', 'Model'),
    ...listedBySdk('openai/resources/shared.d.ts', 'ChatModel').filter((name) => !RETIRED.test(name)),
  ]);
  const named = namedModels();
  expect(named).toContainEqual(expect.objectContaining({ file: 'docs/models.md' }));

  const problems = named.flatMap(({ file, name }) => {
    const isRouted = name.startsWith('openrouter/');
    // OpenRouter writes Claude's versions with a dot.
    const id = isRouted ? name.split('/')[2].replaceAll('.', '-') : name;
    const model = isRouted ? name : `${id.startsWith('claude') ? 'anthropic' : 'openai'}/${id}`;
    if (!listed.has(id)) return `${file}: ${name} is retired, or its SDK does not list it`;
    return freezePrices([model], {}, new Date())[model] ? [] : `${file}: ${name} has no price`;
  });
  expect(problems).toEqual([]);
});
