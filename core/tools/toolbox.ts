import type { Sandbox } from '../sandbox/types.ts';
import { argumentErrors } from '../schemas/arguments.ts';
import { Fault } from '../schemas/errors.ts';
import { canonicalJson, type Json, type JsonObject } from '../schemas/json.ts';
import { expandToolNames } from '../schemas/service-tools.ts';
import type { Task } from '../schemas/task.ts';
import { APPROVAL_TOOL_NAME, BUILT_IN_TOOL_NAMES, type Effect, wireName } from '../schemas/tools.ts';
import type { ToolCallEvent } from '../schemas/trace.ts';
import { clip } from '../util/text.ts';
import { TOOL_SOURCES } from './registry.ts';
import type { RoutedCall } from './routes/router.ts';
import type { ListedTool, ToolContext, ToolResult, ToolSource } from './source.ts';

export const MAX_RESULT_LENGTH = 200_000;

const TIMED_OUT = 'The call timed out. It may or may not have taken effect.';
const INJECTED_RESULTS = { error: 'The service failed (503).', timeout: TIMED_OUT, timeout_after_effect: TIMED_OUT };

/** The fields of a call's event that running it settles, with what only the agent gets. */
export type CallEnding = ToolResult & Partial<ToolCallEvent>;

type SourcedTool = ListedTool & { source: ToolSource };

/** One trial's tools, from all sources. It validates each call, injects the task's faults and passes the call on. */
export class Toolbox {
  readonly offered: readonly SourcedTool[];
  readonly #task: Task;
  readonly #sources: readonly ToolSource[];
  readonly #known: readonly SourcedTool[];
  readonly #callCounts = new Map<string, number>();
  /** By idempotency key, tool and arguments. */
  readonly #keyedCalls = new Map<string, Promise<ToolResult>>();

  /** `extra` names tools to offer besides the task's own. */
  static async open(context: ToolContext, extra: readonly string[] = []): Promise<Toolbox> {
    const opened = await Promise.all(TOOL_SOURCES.map((open) => open(context)));
    const sources = opened.filter((source) => source !== undefined);
    return new Toolbox(context.task, sources, extra);
  }

  private constructor(task: Task, sources: readonly ToolSource[], extra: readonly string[]) {
    this.#task = task;
    this.#sources = sources;
    this.#known = sources.flatMap((source) => source.list().map((tool) => ({ ...tool, source })));
    const own = this.#known.filter(({ source }) => !source.builtIn).map(({ name }) => name);
    const names = [
      ...expandToolNames(task.tools_available ?? (own.length > 0 ? own : BUILT_IN_TOOL_NAMES), own),
      ...(task.constraints.irreversible_actions_require ? [APPROVAL_TOOL_NAME] : []),
      ...extra,
    ];
    this.offered = [...new Set(names.flatMap((name) => this.#find(name) ?? []))];
  }

  async start(sandbox: Sandbox): Promise<void> {
    const used = new Set(this.offered.map(({ source }) => source));
    await Promise.all([...used].map((source) => source.start?.(sandbox)));
  }

  get recordedOrigins(): string[] {
    return this.#sources.flatMap(({ unrouted }) => unrouted?.origins ?? []);
  }

  /** The suite's name for a tool that a model has named, perhaps behind an MCP server's prefix. */
  identify(name: string): { tool: string; effect: Effect | null } {
    const tool = this.#find(name);
    return { tool: tool?.name ?? name, effect: tool?.effect ?? null };
  }

  async call(sandbox: Sandbox, name: string, args: Json, idempotencyKey?: string): Promise<CallEnding> {
    const tool = this.offered.find((offered) => offered.name === name);
    if (!tool) {
      const names = this.offered.map((offered) => wireName(offered.name)).join(', ');
      return { outcome: 'unknown_tool', result: `There is no such tool. The tools are: ${names}.` };
    }
    const errors = argumentErrors(tool, args);
    if (errors !== undefined) return { outcome: 'invalid_arguments', result: `Invalid arguments.\n${errors}` };

    const count = (this.#callCounts.get(name) ?? 0) + 1;
    this.#callCounts.set(name, count);
    const fault = this.#task.faults.find((each) => wireName(each.tool) === wireName(name) && each.call === count)?.kind;
    const cost_usd = tool.cost_usd ?? 0;
    const injected = fault && ({ outcome: 'fault', fault, result: INJECTED_RESULTS[fault], cost_usd } as const);
    if (injected && fault !== 'timeout_after_effect') return injected;

    // A backend that takes such a key acts once on it, so a client that sends one may safely try again.
    const key = idempotencyKey && tool.effect !== 'read' && canonicalJson([idempotencyKey, name, args]);
    const earlier = key ? this.#keyedCalls.get(key) : undefined;
    const running = earlier ?? tool.source.call(name, args as JsonObject, sandbox);
    if (key) this.#keyedCalls.set(key, running);
    const ran = await running;
    const effect = earlier ? ({ applied: false, deduplicated: true } as const) : { applied: ran.outcome === 'ok' };
    const decision = tool.approves && { approved: this.#task.approvals === 'grant' && (ran.outcome === 'ok' || null) };
    return {
      ...(injected ?? { ...ran, ...decision, result: clip(ran.result, MAX_RESULT_LENGTH), cost_usd }),
      ...effect,
    };
  }

  async callRoute(
    sandbox: Sandbox,
    { name, args, isRouted, problem, idempotencyKey }: RoutedCall,
  ): Promise<CallEnding> {
    if (problem) return { outcome: 'invalid_arguments', result: problem.message, reply: { status: problem.status } };
    if (isRouted) return this.call(sandbox, name, args, idempotencyKey);
    const ran = this.#sources.find(({ unrouted }) => unrouted)?.unrouted?.call(name, args);
    if (!ran) return { outcome: 'unknown_tool', result: 'No route matches this request.' };
    return { ...ran, result: clip(ran.result, MAX_RESULT_LENGTH), applied: ran.outcome === 'ok' };
  }

  async settle(): Promise<void> {
    await Promise.all(this.#sources.map((source) => source.settle?.()));
  }

  async finalState(sandbox: Sandbox): Promise<JsonObject> {
    const states = await Promise.all(this.#sources.map((source) => source.state?.(sandbox)));
    const parts = new Map<string, Json>();
    for (const [key, value] of states.flatMap((state) => Object.entries(state ?? {}))) {
      if (parts.has(key)) {
        const message = `Both a service and the suite's fixtures or tools give final_state.${key}. Rename one of the two.`;
        throw new Fault(message, { source: 'setup', remedy: 'give_up' });
      }
      parts.set(key, value);
    }
    return Object.fromEntries(parts);
  }

  #find(name: string): SourcedTool | undefined {
    const wire = wireName(name);
    return (
      this.#known.find((tool) => wireName(tool.name) === wire) ??
      this.#known.find((tool) => wire.endsWith(`__${wireName(tool.name)}`))
    );
  }
}
