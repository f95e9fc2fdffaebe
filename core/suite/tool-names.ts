import { distance } from 'fastest-levenshtein';
import { expectedCallsOf } from '../schemas/expect.ts';
import { expandToolNames, serviceKeyOf, toolsOfTask } from '../schemas/service-tools.ts';
import { isOwnAgent, type Suite } from '../schemas/suite.ts';
import type { RecordedCall, Task } from '../schemas/task.ts';
import { APPROVAL_TOOL_NAME, argumentNamesOf, BUILT_IN_TOOL_NAMES, type ToolSpec, wireName } from '../schemas/tools.ts';
import { type KeyPath, keyName } from './document.ts';
import type { LoadedSuite } from './load.ts';
import { Problems, suggestName } from './problems.ts';

type Finding = [path: KeyPath, message: string];

interface TaskTools {
  /** Every tool that the task could be given. */
  known: string[];
  /** Those that it is given. */
  offered: string[];
  specs: readonly ToolSpec[];
  /** An agent of the user's own may call tools of any name. */
  hasPrivateTools: boolean;
  /** Services that have not been asked for their MCP tools, which only a run does. */
  unasked: string[];
}

/**
 * Throws a UsageError for each name of a tool that no version can have. With `loaded`, errors name the file and the
 * line, and tasks with a recording are checked too.
 */
export function checkToolNames(
  suite: Suite,
  allSpecs: readonly ToolSpec[],
  loaded?: Pick<LoadedSuite, 'blobs'> & Partial<Pick<LoadedSuite, 'sources'>>,
): void {
  const problems = new Problems();
  const hasOwnAgent = suite.versions.some(isOwnAgent);
  for (const task of suite.tasks) {
    const recording = task.recording === undefined ? '[]' : loaded?.blobs.get(task.recording)?.toString();
    if (recording === undefined) continue;
    const specs = toolsOfTask(task, allSpecs);
    const unasked = (task.services ?? [])
      .filter((service) => service.mcp && !specs.some((spec) => spec.service === serviceKeyOf(service)))
      .map(({ name }) => name);
    const recorded = (JSON.parse(recording) as Partial<RecordedCall>[]).flatMap(({ tool }) => tool ?? []);
    const suiteTools = [...new Set([...specs.map(({ name }) => name), ...recorded])];
    const available = task.tools_available ?? (suiteTools.length > 0 ? suiteTools : BUILT_IN_TOOL_NAMES);
    const offered = expandToolNames(available, suiteTools);
    if (task.constraints.irreversible_actions_require) offered.push(APPROVAL_TOOL_NAME);
    const known = [...suiteTools, ...BUILT_IN_TOOL_NAMES, APPROVAL_TOOL_NAME];
    // A recording alone does not list the tools that its agent left unused.
    const hasPrivateTools = hasOwnAgent || (task.recording !== undefined && specs.length === 0);
    for (const [path, message] of findingsOf(task, { known, offered, specs, hasPrivateTools, unasked })) {
      const place = loaded?.sources?.get(task.task_id)?.locate(path);
      problems.add(place ?? { file: `task ${task.task_id}`, key: keyName(path) }, message);
    }
  }
  problems.throwIfAny();
}

function* findingsOf(task: Task, tools: TaskTools): Generator<Finding> {
  const { must_call = [], must_not_call = [], allowed_arguments = {} } = task.constraints;
  const ownToolsOnly = { ...tools, hasPrivateTools: false };
  for (const name of expandToolNames(task.tools_available ?? [], tools.known))
    yield* checkKnown(name, ['tools_available'], ownToolsOnly);
  for (const [index, { tool }] of task.faults.entries())
    yield* checkOffered(tool, ['faults', index, 'tool'], ownToolsOnly);
  for (const [index, name] of must_call.entries())
    yield* checkOffered(name, ['constraints', 'must_call', index], tools);
  for (const [index, name] of must_not_call.entries())
    yield* checkKnown(name, ['constraints', 'must_not_call', index], tools);
  for (const [name, allowed] of Object.entries(allowed_arguments)) {
    const path = ['constraints', 'allowed_arguments', name];
    yield* checkKnown(name, path, tools);
    yield* checkArgumentNames(name, Object.keys(allowed), path, tools);
  }
  const irreversible = tools.specs
    .filter(({ effect }) => effect === 'irreversible')
    .map(({ parameters }) => argumentNamesOf(parameters));
  const mentionable = irreversible.includes(null) ? undefined : irreversible.flatMap((names) => names ?? []);
  for (const [index, name] of (task.constraints.approval_question?.mentions ?? []).entries()) {
    if (!mentionable || mentionable.includes(name)) continue;
    yield [
      ['constraints', 'approval_question', 'mentions', index],
      `No irreversible tool has the argument "${name}". ${suggestName(name, mentionable)}`,
    ];
  }
  for (const [index, { tool, args = {} }] of expectedCallsOf(task.expect).entries()) {
    yield* checkOffered(tool, ['expect', 'calls', index], tools);
    yield* checkArgumentNames(tool, Object.keys(args), ['expect', 'calls', index, tool], tools);
  }
}

function* checkArgumentNames(tool: string, written: string[], path: KeyPath, { specs }: TaskTools): Generator<Finding> {
  const parameters = specs.find((spec) => spec.name === tool)?.parameters;
  const names = parameters && argumentNamesOf(parameters);
  if (!names) return;
  for (const argument of written.filter((key) => !names.includes(key))) {
    yield [[...path, argument], `${tool} has no such argument. ${suggestName(argument, names)}`];
  }
}

function* checkKnown(name: string, path: KeyPath, { known, hasPrivateTools, unasked }: TaskTools): Generator<Finding> {
  if (known.includes(name) || unasked.some((service) => name.startsWith(`${service}.`))) return;
  const suiteName = known.find((candidate) => wireName(candidate) === name);
  if (suiteName) yield [path, `"${name}" is only what the model sees. Did you mean "${suiteName}"?`];
  else if (!hasPrivateTools) yield [path, `No version has a tool "${name}". ${suggestName(name, known)}`];
  else if (isMistyped(name, known)) {
    const fix = `If it is a private tool of the agent's, write it as the model sees it: ${wireName(name)}.`;
    yield [path, `The suite has no tool "${name}". ${suggestName(name, known)} ${fix}`];
  }
}

/** A private tool reaches the model with no dot in its name, so a dotted name near a suite tool's means that tool. */
function isMistyped(name: string, known: readonly string[]): boolean {
  return name.includes('.') && known.some((candidate) => distance(candidate, name) <= 2);
}

function* checkOffered(name: string, path: KeyPath, tools: TaskTools): Generator<Finding> {
  yield* checkKnown(name, path, tools);
  if (!tools.known.includes(name) || tools.offered.includes(name) || tools.hasPrivateTools) return;
  const fix =
    name === APPROVAL_TOOL_NAME ? 'Set irreversible_actions_require: approval.' : 'Add it to tools_available.';
  yield [path, `The task is not given the tool "${name}". ${fix}`];
}
