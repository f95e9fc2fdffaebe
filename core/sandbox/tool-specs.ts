import { z } from 'zod';
import { messageOf, UsageError } from '../schemas/errors.ts';
import { isObject, jsonObjectSchema } from '../schemas/json.ts';
import { parseRoute, portOf } from '../schemas/routes.ts';
import { APPROVAL_TOOL_NAME, argumentNamesOf, BUILT_IN_TOOL_NAMES, type ToolSpec, wireName } from '../schemas/tools.ts';

/** The longest name that providers take. */
const MAX_NAME_LENGTH = 64;
const RESERVED_NAMES = new Set<string>([...BUILT_IN_TOOL_NAMES, APPROVAL_TOOL_NAME]);

export const describedToolsSchema = z.array(z.object({ name: z.string(), keys: jsonObjectSchema }));

const keysSchema = z.strictObject(
  {
    description: z.string('needs a `description`: text that tells the model what it does'),
    effect: z.enum(['read', 'write', 'irreversible'], 'needs an `effect`: "read", "write" or "irreversible"'),
    cost_usd: z.number('needs a number as its `cost_usd`').min(0, 'cannot have a negative `cost_usd`').optional(),
    http: z.string("needs text as its `http`, as in 'GET https://api.example.com/orders/:order'").optional(),
    approves: z
      .union(
        [z.string().transform((name) => [name]), z.array(z.string()).min(1)],
        "needs a tool's name, or a list of names, as its `approves`",
      )
      .optional(),
    parameters: z.custom<ToolSpec['parameters']>(
      (schema) => isObject(schema) && schema.type === 'object',
      'needs `parameters`: a zod object, or JSON Schema with type: "object"',
    ),
    run: z.literal('function', 'needs `run`: a function of (args, { state })'),
  },
  {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? `has the unknown key ${issue.keys.join(', ')}. A tool has description, effect, cost_usd, http, approves, parameters and run`
        : undefined,
  },
);

/** Throws one UsageError that lists all that is wrong. */
export function toToolSpecs(described: z.infer<typeof describedToolsSchema>): ToolSpec[] {
  const specs: ToolSpec[] = [];
  const problems: string[] = [];
  const namesOnWire = new Map<string, string>();
  const routes = new Map<string, string>();
  for (const { name, keys } of described) {
    const parsed = keysSchema.safeParse(keys);
    const faults = [...nameProblems(name, namesOnWire), ...(parsed.error?.issues.map(({ message }) => message) ?? [])];
    problems.push(...faults.map((fault) => `tools.ts: "${name}" ${fault}.`));
    namesOnWire.set(wireName(name), name);
    if (!parsed.success) continue;
    const { run: _run, ...spec } = parsed.data;
    specs.push({ name, ...spec });
  }
  const names = described.map(({ name }) => name);
  for (const spec of specs) {
    const unknown = (spec.approves ?? []).filter((name) => !names.includes(name));
    const faults = [
      ...routeProblems(spec, routes),
      ...unknown.map((name) => `approves "${name}", which is no tool here`),
    ];
    problems.push(...faults.map((fault) => `tools.ts: "${spec.name}" ${fault}.`));
  }
  if (problems.length > 0) throw new UsageError(problems.join('\n'));
  return specs;
}

/** What keeps a model from being offered these tools together. */
export function toolNameProblems(names: readonly string[]): string[] {
  const namesOnWire = new Map<string, string>();
  return names.flatMap((name) => {
    const problems = [...nameProblems(name, namesOnWire)].map((problem) => `the tool "${name}" ${problem}`);
    namesOnWire.set(wireName(name), name);
    return problems;
  });
}

/** `seen` holds, for the routes so far, which tool has each address and which has each scheme on a port. */
function* routeProblems({ name, http, parameters }: ToolSpec, seen: Map<string, string>): Generator<string> {
  if (http === undefined) return;
  try {
    const { method, origin, segments } = parseRoute(http);
    const names = argumentNamesOf(parameters);
    for (const { parameter } of segments) {
      if (parameter && names?.includes(parameter) === false)
        yield `has :${parameter} in its route, but not among its parameters`;
    }
    const url = new URL(origin);
    const address = JSON.stringify([method, origin, segments.map(({ parameter, text }) => [Boolean(parameter), text])]);
    const [twin, rival] = [address, `${url.protocol === 'http:' ? 'https:' : 'http:'}${portOf(url)}`].map((key) =>
      seen.get(key),
    );
    if (twin !== undefined) yield `and "${twin}" have the same route. Change one`;
    if (rival !== undefined) yield `and "${rival}" use port ${portOf(url)} for both http and https. Change one`;
    seen.set(address, name).set(`${url.protocol}${portOf(url)}`, name);
  } catch (error) {
    yield messageOf(error);
  }
}

function* nameProblems(name: string, namesOnWire: Map<string, string>): Generator<string> {
  const onWire = wireName(name);
  const twin = namesOnWire.get(onWire);
  if (name === '' || name.length > MAX_NAME_LENGTH) yield `needs a name of 1 to ${MAX_NAME_LENGTH} characters`;
  if (RESERVED_NAMES.has(onWire)) yield `takes the name of the built-in tool ${onWire}. Rename it`;
  if (twin !== undefined) yield `and "${twin}" both reach the model as ${onWire}. Rename one`;
}
