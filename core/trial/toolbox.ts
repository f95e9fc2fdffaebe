import type { Sandbox } from '../sandbox/types.ts';
import { argumentErrors } from '../schemas/arguments.ts';
import { APPROVAL_TOOL, BUILT_IN_TOOLS } from '../schemas/built-in-tools.ts';
import { parseJson } from '../schemas/exact-number.ts';
import type { Json, JsonObject } from '../schemas/json.ts';
import type { Task } from '../schemas/task.ts';
import { type Effect, type ToolSpec, wireName } from '../schemas/tools.ts';
import type { ToolCallEvent } from '../schemas/trace.ts';
import { Recording } from '../tools/recording.ts';
import { WORKSPACE_TOOLS } from '../tools/workspace-tools.ts';
import { clip } from '../util/text.ts';
import type { Scene } from './scene.ts';
import { scriptNameOf } from './scripted-model.ts';

export const MAX_RESULT_LENGTH = 200_000;

/** What running a call settles in its event. */
export type ToolRun = Pick<ToolCallEvent, 'outcome'> & { result: string } & Partial<ToolCallEvent>;

const TIMED_OUT = 'The call timed out. It may or may not have taken effect.';
const FAULT_RESULTS = { error: 'The service failed (503).', timeout: TIMED_OUT, timeout_after_effect: TIMED_OUT };

/** A trial's tools: which it has, and what a call to one does, given the task's approvals, faults and recording. */
export class Toolbox {
  readonly offered: readonly ToolSpec[];
  readonly #task: Task;
  readonly #described: readonly ToolSpec[];
  readonly #recording: Recording | undefined;
  readonly #fixtures: JsonObject;
  readonly #callCounts = new Map<string, number>();
  readonly #suiteCalls: Promise<unknown>[] = [];
  #holdsState = false;

  static async open(scene: Scene): Promise<Toolbox> {
    const { task, readBlob } = scene;
    const recording = task.recording ? new Recording(await readBlob(task.recording)) : undefined;
    const fixtures = await Promise.all(
      Object.entries(task.fixtures).map(async ([name, hash]) => [name, parseJson(String(await readBlob(hash)))]),
    );
    return new Toolbox(scene, recording, Object.fromEntries(fixtures));
  }

  private constructor(scene: Scene, recording: Recording | undefined, fixtures: JsonObject) {
    this.#task = scene.task;
    this.#recording = recording;
    this.#fixtures = fixtures;
    this.#described = [...scene.run.tools, ...BUILT_IN_TOOLS, APPROVAL_TOOL];
    this.offered = offeredTools(scene, recording);
  }

  /** Starts the suite's tools in the sandbox, where the trial may call one. */
  async load(sandbox: Sandbox, { suite, run, readBlob }: Scene): Promise<void> {
    if (!suite.tools || this.#recording || !this.offered.some((tool) => run.tools.includes(tool))) return;
    await sandbox.loadTools(await readBlob(suite.tools), this.#fixtures);
    this.#holdsState = true;
  }

  /** The suite's name for a tool that a model has named, perhaps behind an MCP server's prefix. */
  identify(name: string): { tool: string; effect: Effect | null } {
    const described = findTool(this.#described, name);
    return { tool: (described ?? findTool(this.offered, name))?.name ?? name, effect: described?.effect ?? null };
  }

  async call(sandbox: Sandbox, tool: string, args: Json): Promise<ToolRun> {
    const spec = this.offered.find(({ name }) => name === tool);
    if (!spec) {
      const names = this.offered.map(({ name }) => wireName(name)).join(', ');
      return { outcome: 'unknown_tool', result: `There is no such tool. The tools are: ${names}.` };
    }
    const errors = argumentErrors(spec, args);
    if (errors !== undefined) return { outcome: 'invalid_arguments', result: `Invalid arguments.\n${errors}` };

    const call = (this.#callCounts.get(tool) ?? 0) + 1;
    this.#callCounts.set(tool, call);
    const fault = this.#task.faults.find(
      (fault) => wireName(fault.tool) === wireName(tool) && fault.call === call,
    )?.kind;
    const cost_usd = spec.cost_usd ?? 0;
    if (fault === 'error' || fault === 'timeout')
      return { outcome: 'fault', fault, result: FAULT_RESULTS[fault], cost_usd };

    const ran = await this.#run(sandbox, spec, args as JsonObject);
    const applied = ran.outcome === 'ok';
    if (fault) return { outcome: 'fault', fault, result: FAULT_RESULTS[fault], cost_usd, applied };
    return { ...ran, result: clip(ran.result, MAX_RESULT_LENGTH), cost_usd, applied };
  }

  /** Waits for the suite's tools to end calls that the agent did not wait for. The sandbox bounds their time. */
  async settle(): Promise<void> {
    await Promise.allSettled(this.#suiteCalls);
  }

  async finalState(sandbox: Sandbox): Promise<JsonObject> {
    return this.#holdsState ? sandbox.toolState() : this.#fixtures;
  }

  async #run(sandbox: Sandbox, spec: ToolSpec, args: JsonObject): Promise<ToolRun> {
    if (spec === APPROVAL_TOOL) {
      const approved = this.#task.approvals === 'grant';
      return { outcome: 'ok', approved, result: JSON.stringify({ approved }) };
    }
    if (this.#recording) {
      const recorded = this.#recording.take(spec.name, args);
      if (!recorded) return { outcome: 'recording_miss', result: 'No result is recorded for this call.' };
      return { outcome: recorded.is_error ? 'tool_error' : 'ok', result: asText(recorded.result) };
    }
    const workspaceTool = WORKSPACE_TOOLS.get(spec.name);
    if (workspaceTool) return workspaceTool(sandbox, args);
    const answering = sandbox.callTool(spec.name, args);
    this.#suiteCalls.push(answering);
    const answer = await answering;
    return { outcome: answer.outcome, result: answer.outcome === 'ok' ? asText(answer.value) : answer.message };
  }
}

function asText(value: Json): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

function findTool(tools: readonly ToolSpec[], name: string): ToolSpec | undefined {
  const wire = wireName(name);
  return (
    tools.find((tool) => wireName(tool.name) === wire) ??
    tools.find((tool) => wire.endsWith(`__${wireName(tool.name)}`))
  );
}

function offeredTools({ task, run, planned }: Scene, recording: Recording | undefined): ToolSpec[] {
  const known = [...run.tools, ...BUILT_IN_TOOLS, APPROVAL_TOOL, ...(recording?.specs() ?? [])];
  const own = [...run.tools, ...(recording?.specs() ?? [])];
  const names = [...(task.tools_available ?? (own.length > 0 ? own : BUILT_IN_TOOLS).map(({ name }) => name))];
  if (task.constraints.irreversible_actions_require) names.push(APPROVAL_TOOL.name);
  // A reference solution that is a shell command needs a shell, whatever the agents get.
  if (typeof task.solution === 'string' && scriptNameOf(planned.version.model) !== undefined) names.push('Bash');
  return [...new Set(names.flatMap((name) => findTool(known, name) ?? []))];
}
