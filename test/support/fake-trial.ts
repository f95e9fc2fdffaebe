import { rmSync } from 'node:fs';
import { createModels } from '../../core/models/models.ts';
import { planRun } from '../../core/runs/prepare-run.ts';
import { createDocuments } from '../../core/store/documents.ts';
import { createSuiteStore } from '../../core/store/suites.ts';
import { createTrialStore } from '../../core/store/trials.ts';
import { loadSuite } from '../../core/suite/load.ts';
import { imageKey, imageSpecOf } from '../../core/trial/needs.ts';
import { runTrial } from '../../core/trial/run-trial.ts';
import { imageSpecOfService } from '../../core/trial/services.ts';
import { folderOf } from './cli.ts';
import { fakeSandbox, toolsIn } from './fake-sandbox.ts';
import { startProvider } from './provider.ts';

export const call = (name, args = {}) => ({ calls: [{ name, arguments: args }] });
export const DONE = { text: 'done' };

/**
 * Runs one whole trial with no service: the real loader, referee, agents, gateway, provider client and graders, on a
 * fake sandbox and a store in memory.
 *
 *   task      the task's keys. By default it passes on the answer "done"
 *   version   the version's keys. Give `command` for an agent of the user's own, which `exec` then plays
 *   config    more keys of the suite's config
 *   files     more files of the suite, such as tools.ts
 *   budget    the run's budget in USD
 *   model     the model's replies in turn, or a script for `startProvider`
 *   exec      stands in for every command: see `fakeSandbox`
 *   sandbox   a function that may change the sandbox before the trial gets it
 *   models    stands in for the provider client, for tests with fake timers
 *
 * It gives `status` and the provider's `requests`, with `result` and `trace` where those were stored, and with
 * `error` where the trial is errored.
 */
export async function fakeTrial(options) {
  await using trial = await prepareTrial(options);
  return await trial.attempt();
}

/** As `fakeTrial`, for tests that make several attempts or need the store. */
export async function prepareTrial({
  task,
  version,
  config,
  files,
  budget = null,
  model = [],
  exec,
  sandbox,
  models: given,
} = {}) {
  const folder = folderOf({
    'config.json': { trials: 1, versions: { current: { model: 'local/model', ...version } }, ...config },
    'tasks/only.json': { input: 'Go', expect: { answer: { equals: 'done' } }, ...task },
    ...files,
  });
  const loaded = await loadSuite(folder).finally(() => rmSync(folder, { recursive: true }));
  const { suite, blobs } = loaded;
  const tools = Object.entries(suite.tools ? toolsIn(blobs.get(suite.tools)) : {});
  const [only] = suite.tasks;
  const specs = [imageSpecOf(only, suite.versions[0]), ...(only.services ?? []).map(imageSpecOfService)];
  const run = {
    ...planRun(suite, {}).run,
    tools: tools.map(([name, { run: _run, ...spec }]) => ({ name, ...spec })),
    images: Object.fromEntries(specs.map((spec) => [imageKey(spec), 'fake'])),
  };
  const store = { ...memoryStore(), runs: { getControl: async () => ({ budget_usd: budget }) } };
  await store.suites.put(loaded);

  const provider = await startProvider(Array.isArray(model) ? ({ turn }) => model[turn] ?? DONE : model);
  const models = given ?? createModels(provider.env);
  const engine = {
    async start() {
      const started = fakeSandbox(exec);
      await sandbox?.(started);
      return started;
    },
  };

  async function attempt({ retries = 0, signal = new AbortController().signal } = {}) {
    const ended = await runTrial({ store, models, engine }, run, 0, { retries, signal }).catch((cause) => ({ cause }));
    const record = await store.trials.getRecord(run, 0);
    const result = record?.result ?? (await store.trials.getGrade(run, 0))?.result;
    const trace = record && (await store.trials.getTrace(record.trace));
    const error = result?.error ?? ended.cause?.message;
    return { status: result?.status ?? 'errored', error, result, trace, requests: provider.requests };
  }

  const close = () => Promise.all([models.close?.(), provider.close()]);
  return { run, store, engine, requests: provider.requests, attempt, [Symbol.asyncDispose]: close };
}

function memoryStore() {
  const stored = new Map();
  const objects = {
    get: async (key) => stored.get(key),
    sizeOf: async (key) => stored.get(key)?.length,
    put: async (key, data) => void stored.set(key, data),
    putIfAbsent: async (key, data) => !stored.has(key) && Boolean(stored.set(key, data)),
    remove: async (keys) => void keys.map((key) => stored.delete(key)),
  };
  const documents = createDocuments(objects);
  const suites = createSuiteStore(objects, documents);
  const trials = createTrialStore(objects, documents, suites);
  return { objects, documents, suites, trials, keys: () => [...stored.keys()] };
}
