import { availableParallelism } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { DONE, harnessOf } from '../runs/support.ts';

/** Works for a second once its model has replied, and tells the model when that was. */
const AGENT = `python3 -c '
import json, os, time, urllib.request
def ask(text):
    body = json.dumps({"model": "m", "messages": [{"role": "user", "content": text}]}).encode()
    urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body).read()
ask("first")
began = time.time()
while time.time() < began + 1: pass
ask(json.dumps([began, time.time()]))
print("Done")'`;

test.runIf(availableParallelism() <= 8)('agents whose replies come together work at most two to a core', async () => {
  const agents = 4 * availableParallelism();
  const waiting = [];
  async function script({ prompt }) {
    if (prompt !== 'first') return DONE;
    return new Promise((reply) => {
      // The pause lets the worker hear that each of them is idle.
      if (waiting.push(reply) === agents) sleep(1000).then(() => waiting.map((release) => release(DONE)));
    });
  }
  const versions = { own: { model: 'local/model', command: AGENT } };
  await using harness = await harnessOf(agents, script, { config: { versions } });

  expect((await harness.cli.json(harness.run())).trials.passed).toBe(agents);
  const spans = harness.prompts().flatMap((prompt) => (prompt === 'first' ? [] : [JSON.parse(prompt)]));
  expect(spans).toHaveLength(agents);
  const workingAt = (moment) => spans.filter(([began, ended]) => began <= moment && moment < ended).length;
  expect(Math.max(...spans.map(([began]) => workingAt(began)))).toBeLessThanOrEqual(2 * availableParallelism());
});
