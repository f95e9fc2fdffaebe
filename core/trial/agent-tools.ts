import type { ModelCall } from '../models/types.ts';
import { argumentNamesOf } from '../schemas/tools.ts';
import type { Trace } from '../schemas/trace.ts';

const MAX_AGENT_TOOLS = 1_000;

/** The tools that an agent of the user's own has shown its model, each with the names of its arguments. */
export class AgentTools {
  readonly #arguments = new Map<string, string[] | null>();

  read({ request, native }: ModelCall): void {
    if (!native) return;
    for (const { name, parameters } of request.tools) {
      if (this.#arguments.size >= MAX_AGENT_TOOLS) break;
      const [known, names] = [this.#arguments.get(name), argumentNamesOf(parameters)];
      this.#arguments.set(name, known === null || names === null ? null : [...new Set([...(known ?? []), ...names])]);
    }
  }

  get traced(): Pick<Trace, 'agent_tools'> {
    const agent_tools = Array.from(this.#arguments, ([name, names]) => ({ name, arguments: names }));
    return agent_tools.length > 0 ? { agent_tools } : {};
  }
}
