import { parseJson } from '../schemas/exact-number.ts';
import type { JsonObject } from '../schemas/json.ts';
import { asText, type OpenToolSource } from './source.ts';

/** The tools of a suite's tools.ts. They run in the sandbox, on a state that starts as the task's fixtures. */
export const openSuiteTools: OpenToolSource = async ({ task, described, bundle, readBlob }) => {
  const entries = Object.entries(task.fixtures).map(async ([name, hash]) => [
    name,
    parseJson(`${await readBlob(hash)}`),
  ]);
  const fixtures: JsonObject = Object.fromEntries(await Promise.all(entries));
  const calls: Promise<unknown>[] = [];
  let loaded = false;
  return {
    list: () => described,
    async start(sandbox) {
      if (!bundle) return;
      await sandbox.loadTools(await readBlob(bundle), fixtures);
      loaded = true;
    },
    async call(name, args, sandbox) {
      const answering = sandbox.callTool(name, args);
      calls.push(answering);
      const answer = await answering;
      return { outcome: answer.outcome, result: answer.outcome === 'ok' ? asText(answer.value) : answer.message };
    },
    state: async (sandbox) => (loaded ? sandbox.toolState() : fixtures),
    settle: async () => void (await Promise.allSettled(calls)),
  };
};
