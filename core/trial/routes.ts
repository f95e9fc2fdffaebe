import { intercept } from '../sandbox/intercept/interceptor.ts';
import type { Sandbox } from '../sandbox/types.ts';
import { isOwnAgent } from '../schemas/suite.ts';
import type { Toolbox } from '../tools/toolbox.ts';
import type { TrialContext } from './context.ts';
import type { TrialReferee } from './referee.ts';

/** Whether there are routes, and the agent runs programs that could call them. */
export function usesRoutes({ run, planned }: TrialContext, toolbox: Toolbox): boolean {
  const runsPrograms = isOwnAgent(planned.version) || toolbox.offered.some(({ name }) => name === 'Bash');
  return runsPrograms && (run.tools.some(({ http }) => http) || toolbox.recordedOrigins.length > 0);
}

export async function openRoutes(
  { run }: TrialContext,
  toolbox: Toolbox,
  referee: TrialReferee,
  sandbox: Sandbox,
): Promise<void> {
  const { routesSite } = await import('../agents/routes/site.ts');
  await intercept(sandbox, routesSite(referee, run.tools, toolbox.recordedOrigins));
}
