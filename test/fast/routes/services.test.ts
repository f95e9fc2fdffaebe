import { expect, test } from 'vitest';
import { argumentOf } from '../../../core/graders/functions/argument.ts';
import { serviceKeyOf } from '../../../core/schemas/service-tools.ts';
import { Toolbox } from '../../../core/tools/toolbox.ts';
import { PAYMENT_TOOLS } from '../../routes/payments.ts';
import { call } from '../../support/fake-trial.ts';
import { routeTrial } from './support.ts';

const CRM = 'https://crm.example/people';
const entry = { request: { method: 'GET', url: CRM }, response: { status: 200, content: { text: '[]' } } };
const files = { 'tools.ts': PAYMENT_TOOLS, 'crm.har': { log: { entries: [entry] } } };

/** The agent's one private tool adds `row` to the service `db`, and first sends a GET to `url` if there is one. */
function trialWith(row, task, { url, ...options } = {}) {
  const rows = [];
  const db = {
    service: { name: 'db' },
    state: async () => ({ rows: [...rows] }),
    watchMcpPort: async () => {},
    strayConnections: async () => 0,
    logSoFar: async () => '',
    log: async () => ({ log: '', truncated: false }),
  };
  const insert = async (send) => void [url && (await send('GET', url)), row && rows.push(row)];
  return routeTrial(({ loop, send }) => loop({ insert: () => insert(send) }), {
    task: { services: { db: { command: 'serve', state: 'dump' } }, ...task },
    model: [call('insert')],
    sandbox: (sandbox) => sandbox.services.push(db),
    files,
    ...options,
  });
}

const rowA = { final_state: { db: { rows: ['A'] } } };

test.each([
  ['A', rowA, 'passed'],
  ['B', rowA, 'failed'],
  ['A', { final_state: { ...rowA.final_state, orders: [] } }, 'errored'],
  ['B', { no_other_changes: true }, 'failed'],
  [undefined, { no_other_changes: true }, 'errored'],
])('an agent that writes %s to a database and calls no route, held to %j, is %s', async (row, expected, status) => {
  expect((await trialWith(row, { expect: expected })).status).toBe(status);
});

test.each([
  ['A', rowA, 'passed'],
  ['B', rowA, 'failed'],
  ['B', { no_other_changes: true }, 'failed'],
  [undefined, { no_other_changes: true }, 'passed'],
])('under a recording, a database that gets %s, held to %j, is %s', async (row, expected, status) => {
  expect((await trialWith(row, { recording: 'crm.har', expect: expected }, { url: CRM })).status).toBe(status);
});

test("a grader of such an agent may read the database, and not the tools' state", async () => {
  const { trace, calls } = await trialWith('A', { expect: rowA });
  const unseenWith = (services) => argumentOf({ task: { input: 'Go', services }, trace, calls }).unseen;
  expect(unseenWith([{ name: 'db', state: 'dump' }])).toEqual([['state', 'orders']]);
  expect(unseenWith([{ name: 'db', state: 'dump', mcp: 'serve' }])).toEqual([['state']]);
});

test("a tool's state cannot stand in for a service's", async () => {
  const tools = `export default { people: { description: '', effect: 'write', http: 'GET ${CRM}',
    parameters: { type: 'object' }, run: (_args, { state }) => (state.db = { rows: ['A'] }) } }`;
  const { status, error } = await trialWith('B', { expect: rowA }, { url: CRM, files: { 'tools.ts': tools } });
  expect(status).toBe('errored');
  expect(error).toContain('give final_state.db');
});

test("a HAR file leaves a service's MCP tools to the service", async () => {
  const shop = { name: 'shop', mcp: 'serve' };
  const request = { method: 'GET', url: CRM, type: '', body: '' };
  const toolbox = await Toolbox.open({
    task: { recording: 'har', services: [shop], fixtures: {}, constraints: {}, faults: [] },
    described: [{ name: 'shop.refund', effect: 'write', parameters: {}, service: serviceKeyOf(shop) }],
    readBlob: async () => JSON.stringify([{ request, response: { status: 200, headers: {}, base64: '' } }]),
  });
  // The service was never started, so a call that is passed on to it says so.
  await expect(toolbox.call({}, 'shop.refund', {})).rejects.toThrow('No service has the tool shop.refund');
});
