import { EMBEDDING_MODELS, fixedModelOf } from '../agents/own/models.ts';
import { installOf } from '../agents/own/presets.ts';
import { howToPrice } from '../models/prices.ts';
import type { ImageSpec } from '../sandbox/types.ts';
import { UsageError } from '../schemas/errors.ts';
import { sendsConversation } from '../schemas/http-agent.ts';
import type { Run } from '../schemas/run.ts';
import { AS_ASKED, isOwnAgent, type Suite, type Version } from '../schemas/suite.ts';
import type { Task } from '../schemas/task.ts';
import { hashJson } from '../util/hash.ts';
import { scriptNameOf, scriptNames } from './scripted-model.ts';

export function imageSpecOf(task: Task, version: Version): ImageSpec {
  const { image, dockerfile, platform } = task.sandbox;
  return { image, dockerfile, platform, install: installOf(version) };
}

export function imageKey(spec: ImageSpec): string {
  return hashJson(spec).slice(0, 16);
}

function modelsOfVersion(version: Version): string[] {
  return [fixedModelOf(version) ?? [], Object.values(version.model_map ?? {})].flat();
}

/** Every model that these trials can call: the agents', the simulated users' and the judge. */
export function modelsOf(suite: Suite, tasks: readonly Task[], versions: readonly Version[]): string[] {
  const users = tasks.flatMap(({ user }) => (user && 'model' in user ? [user.model] : []));
  return [...new Set([...versions.flatMap(modelsOfVersion), ...users, ...(suite.judge ? [suite.judge.model] : [])])];
}

/** Models that an agent may ask for unannounced. A run freezes their prices, but needs no key for them up front. */
export function optionalModelsOf(versions: readonly Version[]): string[] {
  return versions.some(isOwnAgent) ? EMBEDDING_MODELS : [];
}

/** Refuses, before the fan-out, what no trial could run or be rightly limited by. */
export function checkRunnable(
  suite: Suite,
  tasks: readonly Task[],
  versions: readonly Version[],
  prices: Run['prices'],
): void {
  const problems: string[] = [];
  for (const version of versions) {
    if (!version.model && !isOwnAgent(version)) {
      problems.push(`Version "${version.name}" has no model. Give it \`model\` or \`command\`, or pass --model.`);
    }
    const withHistory =
      version.request && !sendsConversation(version.request) && tasks.find((task) => task.history?.length);
    if (withHistory) {
      problems.push(
        `Task "${withHistory.task_id}" has a history, which version "${version.name}" would never get. ` +
          'Put {{messages}} in its request.body.',
      );
    }
    if (version.model === AS_ASKED && (version.agent || !isOwnAgent(version))) {
      problems.push(
        `Version "${version.name}" has model: ${AS_ASKED}, but only an agent of your own code asks for a model. ` +
          'Name one as PROVIDER/MODEL.',
      );
    }
  }
  const scripts = scriptNames(suite);
  for (const script of modelsOf(suite, tasks, versions).map(scriptNameOf)) {
    if (script !== undefined && !scripts.includes(script)) {
      problems.push(
        `There is no model scripted/${script}. Write scripts/${script}.yaml, or use: ${scripts.join(', ')}.`,
      );
    }
  }
  const limited = tasks.find((task) => task.constraints.max_cost_usd !== undefined);
  for (const model of new Set(versions.flatMap(modelsOfVersion))) {
    if (limited && !prices[model] && scriptNameOf(model) === undefined) {
      problems.push(
        `Task "${limited.task_id}" has a cost limit, but ${model} has no known price. ${howToPrice(model)}`,
      );
    }
  }
  if (problems.length > 0) throw new UsageError(problems.join('\n'));
}
