import { hashJson } from '../util/hash.ts';
import type { Service } from './services.ts';
import type { Task } from './task.ts';
import type { ToolSpec } from './tools.ts';

/** Tells apart the MCP tools of services that have the same name in different tasks. */
export function serviceKeyOf({ state: _state, ...service }: Service): string {
  return hashJson(service).slice(0, 16);
}

/** In `tools_available`, `shop.*` stands for every tool whose name starts with `shop.`, such as those of a service. */
export function expandToolNames(names: readonly string[], known: readonly string[]): string[] {
  return names.flatMap((name) => {
    const matches = name.endsWith('.*') ? known.filter((each) => each.startsWith(name.slice(0, -1))) : [];
    return matches.length > 0 ? matches : name;
  });
}

/** Of a run's tools, those that a task can have: all of tools.ts, and those of its own services. */
export function toolsOfTask(task: Pick<Task, 'services'>, specs: readonly ToolSpec[]): ToolSpec[] {
  const keys = (task.services ?? []).map(serviceKeyOf);
  return specs.filter(({ service }) => service === undefined || keys.includes(service));
}
