import { restoreTask } from '../local/credentials.ts';
import { fingerprintOf } from '../schemas/fingerprint.ts';
import { canonicalJson, type JsonObject } from '../schemas/json.ts';
import type { RunTask, Setup } from '../schemas/run.ts';
import type { Suite, Version } from '../schemas/suite.ts';
import type { Task } from '../schemas/task.ts';
import { hashJson } from '../util/hash.ts';
import type { Difference } from './types.ts';

/*
 * The set-up is how a task is run and judged: its limits, tools, image, rubrics and judge. Tasks are still compared
 * when it changes, but a worse agent could then pass, so the gate says what changed.
 */

const shortHash = (value: unknown): string | undefined =>
  value === undefined ? undefined : hashJson(value).slice(0, 8);

function withoutUnset(values: Record<string, string | number | undefined>): Setup {
  return Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) => (value === undefined ? [] : [[name, value]])),
  );
}

export function setupOfSuite({ judge, rubrics, tools }: Suite): Setup {
  const { model, ...settings } = judge ?? {};
  const unlessEmpty = (values: object): string | undefined =>
    Object.keys(values).length > 0 ? shortHash(values) : undefined;
  return withoutUnset({
    judge: model,
    judge_settings: unlessEmpty(settings),
    rubrics: unlessEmpty(rubrics),
    tools: tools?.slice(0, 8),
  });
}

export type TaskPrints = Pick<RunTask, 'task_id' | 'fingerprint' | 'identity' | 'setup'>;

export function printsOf(task: Task): TaskPrints {
  const { max_steps, max_seconds, max_tokens, max_cost_usd, max_repeats, ...constraints } = task.constraints;
  const { answer_rubric, rubrics, ...expect } = task.expect;
  const { rubric, timeout_seconds, ...verification } = {
    rubric: undefined,
    timeout_seconds: undefined,
    ...task.verification,
  };
  const { setup: _command, image, dockerfile, image_startup, ...container } = task.sandbox;
  const setup = withoutUnset({
    max_steps,
    max_seconds,
    max_tokens,
    max_cost_usd,
    max_repeats,
    timeout_seconds,
    rubric: shortHash(rubric),
    answer_rubric: shortHash(answer_rubric),
    rubrics: shortHash(rubrics),
    tools_available: shortHash(task.tools_available),
    image,
    dockerfile: shortHash(dockerfile),
    image_startup: image_startup ? 'true' : undefined,
    services: shortHash(task.services),
    ...container,
  });
  // Baselines that are already pinned took their fingerprints from the commands as written.
  const identity = fingerprintOf(restoreTask({ ...task, constraints, expect, verification } as Task));
  return { task_id: task.task_id, fingerprint: fingerprintOf(restoreTask(task)), identity, setup };
}

/** Release 0.1.0 stored no identity, so a change of limit or rubric since then looks like any other edit. */
export function isSameTask(a: TaskPrints, b: TaskPrints): boolean {
  return a.identity && b.identity ? a.identity === b.identity : a.fingerprint === b.fingerprint;
}

/** Whether a comparison of the two would pair any task. */
export function haveTaskInCommon(base: readonly TaskPrints[], candidate: readonly TaskPrints[]): boolean {
  const byId = new Map(base.map((task) => [task.task_id, task]));
  return candidate.some((task) => {
    const before = byId.get(task.task_id);
    return before !== undefined && isSameTask(before, task);
  });
}

/** A version as a baseline holds it. A baseline is committed, and the values in `env`, the headers or the files may be secret. */
export function configOf({ name: _name, env, files, request, ...settings }: Version): JsonObject {
  const { headers, ...sent } = request ?? {};
  return {
    ...settings,
    ...(env && { env_names: Object.keys(env).sort() }),
    ...(request && { request: sent }),
    ...(headers && { header_names: Object.keys(headers).sort() }),
    ...(files && { files_hash: hashJson(files) }),
  };
}

export function differencesOf(before: JsonObject, after: JsonObject): Difference[] {
  return [...new Set([...Object.keys(before), ...Object.keys(after)])]
    .map((name) => ({ name, before: before[name] ?? null, after: after[name] ?? null }))
    .filter((difference) => canonicalJson(difference.before) !== canonicalJson(difference.after));
}
