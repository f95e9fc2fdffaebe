import { toolNameProblems } from '../sandbox/tool-specs.ts';
import type { Engine } from '../sandbox/types.ts';
import { UsageError } from '../schemas/errors.ts';
import type { Run } from '../schemas/run.ts';
import { serviceKeyOf, toolsOfTask } from '../schemas/service-tools.ts';
import type { Task } from '../schemas/task.ts';
import type { ToolSpec } from '../schemas/tools.ts';
import { preparedServices } from '../trial/services.ts';

/**
 * Starts each distinct service that has `mcp` once, and adds its tools to the suite's. A run freezes them, since a
 * trial's first model call does not wait for its services.
 */
export async function withServiceTools(
  suiteTools: readonly ToolSpec[],
  { tasks, images }: { tasks: readonly Task[]; images: Run['images'] },
  engine: Pick<Engine, 'withServices'>,
): Promise<ToolSpec[]> {
  const tools = [...suiteTools];
  const described = new Set<string>();
  for (const task of tasks) {
    const fresh = (task.services ?? []).filter((service) => service.mcp && !described.has(serviceKeyOf(service)));
    if (fresh.length === 0) continue;
    const { describeMcpTools } = await import('../tools/mcp/describe.ts');
    const found = await engine.withServices(preparedServices(task, images), (services) =>
      Promise.all(services.filter(({ service }) => fresh.includes(service)).map(describeMcpTools)),
    );
    tools.push(...found.flat());
    for (const service of fresh) described.add(serviceKeyOf(service));
    const problems = toolNameProblems(toolsOfTask(task, tools).map(({ name }) => name));
    if (problems.length > 0) throw new UsageError(problems.map((text) => `Task ${task.task_id}: ${text}.`).join('\n'));
  }
  return tools;
}
