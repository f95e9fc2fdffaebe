import { asText } from '../schemas/json.ts';
import { sharedFixtures } from '../util/fixtures.ts';
import type { OpenToolSource } from './source.ts';

/** The tools of a suite's tools.ts. They run in the sandbox, on a state that starts as the task's fixtures. */
export const openSuiteTools: OpenToolSource = async ({ task, described, bundle, readBlob, openBlob }) => {
  const fixtures = await sharedFixtures(task.fixtures, openBlob);
  const calls: Promise<unknown>[] = [];
  let loaded = false;
  return {
    list: () => described.filter(({ service }) => service === undefined),
    async start(sandbox) {
      if (!bundle) return;
      await sandbox.loadTools(await readBlob(bundle), task.fixtures, openBlob);
      loaded = true;
    },
    async call(name, args, sandbox) {
      const asksApproval = described.some((tool) => tool.name === name && tool.approves);
      const answering = sandbox.callTool(name, args, asksApproval ? task.approvals === 'grant' : undefined);
      calls.push(answering);
      const answer = await answering;
      return answer.outcome === 'ok'
        ? { outcome: 'ok', result: asText(answer.value), reply: { value: answer.value } }
        : { outcome: answer.outcome, result: answer.message, reply: { status: answer.status } };
    },
    state: async (sandbox) => (loaded ? sandbox.toolState(fixtures) : fixtures),
    settle: async () => void (await Promise.allSettled(calls)),
  };
};
