import { expect, test } from 'vitest';
import { printsOf } from '../../../core/report/setup.ts';
import { planService } from '../../../core/sandbox/trial-services/plan.ts';
import { serviceKeyOf, toolsOfTask } from '../../../core/schemas/service-tools.ts';
import { loadSuite } from '../../../core/suite/load.ts';
import { checkToolNames } from '../../../core/suite/tool-names.ts';
import { unpackFiles } from '../../../core/util/archive.ts';
import { folderOf } from '../../support/cli.ts';

const CHECKED = 'input: Go\nexpect: { answer: { equals: Done } }\n';
const load = async (task, files = {}) =>
  (await loadSuite(folderOf({ 'tasks/a.yaml': CHECKED + task, ...files }))).suite;

test('services keep their written order, and merge with the defaults', async () => {
  const config = 'defaults:\n  services:\n    zebra: { image: z, env: { PORT: 5432 } }\n    gone: { image: g }\n';
  const task = 'services:\n  zebra: { dockerfile: z/Dockerfile }\n  gone: null\n  ant: { command: run }\n';
  const { tasks } = await load(task, { 'config.yaml': config, 'z/Dockerfile': 'FROM passk-default' });
  expect(tasks[0].services).toEqual([
    { name: 'zebra', env: { PORT: '5432' }, dockerfile: { path: 'Dockerfile', context: expect.any(String) } },
    { name: 'ant', command: 'run' },
  ]);
});

test.each([
  ['db: {}', /a.yaml.*services.db.*runs nothing by itself/s],
  ['db: { image: a, effects: { drop: write } }', /has no mcp/],
  ['db: { image: a, mcp: "https://example.test/mcp" }', /URL on the trial's loopback/],
  ['db: { image: a, mcp: "http://db:99999/mcp" }', /URL on the trial's loopback/],
  ['db: { image: a, redy: x }', /ready/],
  ['"my db": { image: a }', /letters, digits/],
  ['localhost: { image: a }', /taken by the sandbox/],
  ['db: { image: a, state: x }\nfixtures: { db: {} }', /fixture is also final_state.db/],
])('a mistake is named: %s', async (service, words) => {
  await expect(load(`services:\n  ${service}`)).rejects.toThrow(words);
});

test("a task has only its own services' tools, and their names are checked once they are known", async () => {
  const suite = await load('services: { shop: { mcp: serve } }\nconstraints: { must_call: [shop.refnd] }');
  const [task] = suite.tasks;
  const spec = (name, service) => ({ name, description: '', effect: 'read', parameters: {}, service });
  const specs = [spec('shop.refund', serviceKeyOf(task.services[0])), spec('shop.refnd', 'of another task')];
  expect(toolsOfTask(task, specs)).toEqual([specs[0]]);
  expect(() => checkToolNames(suite, [])).not.toThrow();
  expect(() => checkToolNames(suite, specs)).toThrow(/Did you mean "shop.refund"/);
});

test('a changed service is a change of set-up, and the task is still compared', async () => {
  const printsWith = async (image) => printsOf((await load(`services: { db: { image: ${image} } }`)).tasks[0]);
  const [before, after] = [await printsWith('old'), await printsWith('new')];
  expect(after.identity).toBe(before.identity);
  expect(after.setup.services).not.toBe(before.setup.services);
});

test("a service's folder is left out of the suite's top, and the service still gets it", async () => {
  const task = `${CHECKED}files: .\nservices: { shop: { files: backends/shop/, mcp: serve } }`;
  const { suite, blobs } = await loadSuite(folderOf({ 'tasks/a.yaml': task, 'backends/shop/key': 'x', notes: 'x' }));
  const pathsOf = async (files) => (await unpackFiles(files, async (hash) => blobs.get(hash))).map(({ path }) => path);
  expect(await pathsOf(suite.tasks[0].files)).toEqual(['backends', 'notes']);
  expect(await pathsOf(suite.tasks[0].services[0].files)).toEqual(['key']);
});

test.each([
  [{}, true],
  [{ command: ['postgres', '-c', 'fsync=off'] }, true],
  [{ command: ['sleep', 'infinity'] }, false],
  [{ command: 'psql -f fill.sql' }, false],
  [{ entrypoint: ['true'] }, false],
])("the port of an image's server is waited for with %j: %s", (settings, listens) => {
  const image = { Cmd: ['postgres'], ExposedPorts: { '5432/tcp': {} } };
  expect(planService({ name: 'db', image: 'postgres', ...settings }, image, []).start.listens).toBe(listens);
});
