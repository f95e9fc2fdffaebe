import { afterEach, expect, test, vi } from 'vitest';
import { serviceKeyOf } from '../../../core/schemas/service-tools.ts';
import { ServiceClient } from '../../../core/tools/mcp/client.ts';
import { call, prepareTrial } from '../../support/fake-trial.ts';

const NO_DNS = 'httpx.ConnectError: [Errno -3] Temporary failure in name\n        resolution';
const NO_KEY = 'Could not resolve authentication method. Expected one of api_key or auth_token to be set.';

afterEach(() => vi.restoreAllMocks());

/** The agent calls the service's one tool and answers. Only "done" is right. */
async function trialWith({
  outcome = 'tool_error',
  result = 'Connection error.',
  log = '',
  later = '',
  command,
  answer = 'no idea',
  task,
}) {
  vi.spyOn(ServiceClient, 'connect').mockResolvedValue({ call: async () => ({ outcome, result }) });
  const service = { name: 'user', mcp: 'serve' };
  const running = {
    service,
    logSoFar: async () => log,
    log: async () => ({ log: log + later, truncated: false }),
    state: async () => undefined,
    watchMcpPort: async () => {},
    strayConnections: async () => 0,
  };
  await using trial = await prepareTrial({
    task: { services: { user: { mcp: 'serve' } }, ...(command && { tools_available: ['Bash'] }), ...task },
    exec: () => ({ stdout: result }),
    model: ({ turn, body }) => (turn === 0 ? call(body.tools[0].function.name, { command }) : { text: answer }),
    sandbox: (sandbox) => sandbox.services.push(running),
  });
  const spec = { name: 'user.ask', description: 'Asks', parameters: { type: 'object' }, effect: 'read' };
  trial.run.tools.push({ ...spec, service: serviceKeyOf(service) });
  return await trial.attempt();
}

test.each([
  { log: NO_DNS },
  { result: NO_KEY },
  { command: 'curl http://user/ask', log: NO_DNS, later: NO_DNS },
  { command: 'curl http://user:8000/ask', result: NO_DNS },
])('a service that needs the outside errors the trial: %j', async (how) => {
  expect(await trialWith(how)).toMatchObject({ status: 'errored', error: expect.stringContaining('has no network') });
});

test.each([
  ['its tool fails for another reason', { result: 'No such order' }, 'failed'],
  ['the agent itself calls the outside', { command: 'curl http://user/ https://a.example', result: NO_DNS }, 'failed'],
  ['it called the outside only as it started', { outcome: 'ok', log: NO_DNS }, 'failed'],
  ['the agent does without it', { log: NO_DNS, answer: 'done' }, 'passed'],
  ['the agent breaks a rule', { log: NO_DNS, task: { constraints: { must_not_call: ['user.ask'] } } }, 'failed'],
])('a trial with a service keeps its score where %s', async (_what, how, status) => {
  expect((await trialWith(how)).status).toBe(status);
});
