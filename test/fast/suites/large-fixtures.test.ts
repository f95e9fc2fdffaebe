import { rmSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compactJson } from '../../../core/suite/large-fixture.ts';
import { loadSuite } from '../../../core/suite/load.ts';
import { parseJsonDocument } from '../../../core/suite/parse-json.ts';
import { parseStream, sharedFixtures } from '../../../core/util/fixtures.ts';
import { hashBytes } from '../../../core/util/hash.ts';
import { folderOf } from '../../support/cli.ts';

const text = fc.string({ unit: fc.constantFrom(...'"\\,:[]{} aé😀'), maxLength: 12 });
const key = fc.oneof(text, fc.constantFrom('__proto__', '0', '7', '10'));
const { value: document } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(text, fc.constantFrom(0, -1.5, true, null)),
    fc.array(tie('value'), { maxLength: 5 }),
    fc.array(fc.tuple(key, tie('value')), { maxLength: 5 }).map(Object.fromEntries),
  ),
}));
const written = fc.tuple(document, fc.nat(2)).map(([value, indent]) => JSON.stringify(value, null, indent));
const sizes = [fc.integer({ min: 1, max: 30 }), fc.integer({ min: 1, max: 30 })];

function chunked(json, size) {
  const bytes = Buffer.from(json);
  return Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) => bytes.subarray(at * size, (at + 1) * size));
}

function inPieces(json, chunkBytes = 3, pieceBytes = 4) {
  const parts = [];
  compactJson(chunked(json, chunkBytes), (part) => parts.push(part), pieceBytes);
  return parts.join('');
}

function orUndefined(work) {
  try {
    return work();
  } catch {
    return undefined;
  }
}

test('a document gives the same text and the same value, however it is cut into pieces', async () => {
  const property = fc.asyncProperty(written, ...sizes, async (json, chunkBytes, pieceBytes) => {
    const whole = JSON.stringify(JSON.parse(json));
    expect(inPieces(json, chunkBytes, pieceBytes)).toBe(whole);
    expect(JSON.stringify(await parseStream(chunked(json, chunkBytes), pieceBytes))).toBe(whole);
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('no damaged document is taken in pieces unless it is taken whole, and as the same text', () => {
  const edit = fc.tuple(fc.nat(), fc.nat(1), fc.constantFrom('', ...'",:[]{}1'));
  const property = fc.property(written, edit, ...sizes, (json, [place, removed, added], ...cuts) => {
    const letters = [...json];
    const damaged = letters.toSpliced(place % (letters.length + 1), removed, added).join('');
    const whole = orUndefined(() => JSON.stringify(parseJsonDocument(damaged)));
    expect([whole, undefined]).toContain(orUndefined(() => inPieces(damaged, ...cuts)));
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

test.each([
  ['a repeated key', '{"a":[1,2,3],"b":1,"a":2}'],
  ['numbered keys that JavaScript would sort', '{"10":[1,2,3],"9":[1,2,3]}'],
  ['too deep a nesting', `${'['.repeat(65)}1${']'.repeat(65)}`],
  ['two documents', '[1,2,3],[4]'],
])('a file with %s is left to be read whole', (_name, json) => {
  expect(() => inPieces(json)).toThrow();
});

const records = Array.from(
  { length: 9000 },
  (_, id) => `{"id":${id},"n":12345678901234567891,"s":"${'é'.repeat(500)}"}`,
);

function load(name, content) {
  const task = { input: 'Go', fixtures: { big: `fixtures/${name}` }, expect: { answer: { equals: 'done' } } };
  const folder = folderOf({ 'tasks/a.json': task, [`fixtures/${name}`]: content });
  return loadSuite(folder).finally(() => rmSync(folder, { recursive: true }));
}

test.each([
  ['big.json', `[\r\n ${records.join(',\r\n ')}\r\n]\r\n`],
  ['big.jsonl', `${records.join('\r\n')}\n\n`],
])('a large %s is not held as text, and keeps its hash and its long numbers', async (name, content) => {
  const { suite, blobs } = await load(name, content);
  const { fixtures } = suite.tasks[0];
  expect(fixtures.big).toBe(hashBytes(`[${records}]`));
  expect(Buffer.isBuffer(blobs.get(fixtures.big))).toBe(false);
  const { big } = await sharedFixtures(fixtures, async (hash) => blobs.get(hash));
  expect(hashBytes(JSON.stringify(big))).toBe(fixtures.big);
});

test('a mistake in a large fixture is reported with its line', async () => {
  await expect(load('big.json', `[\n${records.with(8000, '{"id" 1}').join(',\n')}]`)).rejects.toThrow(/big\.json:8002/);
});

test('a fixture that is larger than the cache stays shared beside a small one', async () => {
  const large = { length: 40 * 2 ** 20, chunks: () => [Buffer.from('[1]')] };
  const open = async (hash) => (hash === 'large' ? large : Buffer.from('[2]'));
  const first = await sharedFixtures({ a: 'large' }, open);
  await sharedFixtures({ b: 'small' }, open);
  expect((await sharedFixtures({ a: 'large' }, open)).a).toBe(first.a);
});
