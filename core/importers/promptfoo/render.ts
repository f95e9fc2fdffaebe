import nunjucks from 'nunjucks';
import { messageOf, UsageError } from '../../schemas/errors.ts';
import type { JsonObject } from '../../schemas/json.ts';

// Nunjucks compiles a template to JavaScript and has no sandbox, and a cell of a table of tests can be a template.
// So a template may use data and filters, but nothing that leads to a function's constructor or into the compiled code.

interface Node {
  typename?: string;
  value?: unknown;
}

interface Internals {
  parser: { parse(template: string): Node };
  runtime: { memberLookup(parent: unknown, key: unknown): unknown };
}

const MAX_RANGE = 10_000;
const NAME = /^[\p{L}_$][\p{L}\p{N}_$]*$/u;
const REFUSED_TAG = /^(Macro|Caller|Block|Extends|Include|Import|FromImport)$/;
/** The parts of a node that the compiler writes into its code without escaping them. */
const UNESCAPED = /^(FunCall\.name|Is\.right|Set\.targets|(For|AsyncEach|AsyncAll)\.name)$/;

const { parser, runtime } = nunjucks as unknown as Internals;
const { memberLookup } = runtime;
runtime.memberLookup = (parent, key) => {
  const name = String(key);
  const isInherited = name in Object.prototype && name !== 'toString' && !Object.hasOwn(Object(parent), name);
  if (typeof parent === 'function' || isInherited) throw new Error(`It reads ${name}, which is not data.`);
  return memberLookup(parent, name);
};

const engine = new nunjucks.Environment([], { autoescape: false }).addFilter('load', JSON.parse);
const range: (...bounds: number[]) => number[] = engine.getGlobal('range');
engine.addGlobal('range', (...bounds: number[]) => {
  const isSmall = bounds.every((bound) => Number.isInteger(bound) && Math.abs(bound) <= MAX_RANGE);
  if (!isSmall) throw new Error(`A range takes whole numbers up to ${MAX_RANGE}.`);
  return range(...bounds);
});

/** Fills in a Nunjucks template, as promptfoo does. */
export function render(template: string, vars: JsonObject): string {
  if (!/\{[{%#]/.test(template)) return template;
  try {
    checkNode(parser.parse(template), vars, false);
    return engine.renderString(template, vars);
  } catch (cause) {
    throw new UsageError(`A template cannot be filled in: ${messageOf(cause).replace(/\s+/g, ' ')}`, { cause });
  }
}

function checkNode(node: Node, vars: JsonObject, isUnescaped: boolean): void {
  const { typename = '' } = node;
  const text = String(node.value);
  if (REFUSED_TAG.test(typename)) throw new Error(`It uses a ${typename.toLowerCase()} tag. Write its text in place.`);
  if (typename === 'Symbol' && /^(env|_conversation)$/.test(text) && !Object.hasOwn(vars, text)) {
    throw new Error(`It reads ${text}, which a suite does not have. Write the value in it.`);
  }
  const isBadName = typename === 'Symbol' && (!NAME.test(text) || text in Object.prototype);
  if (isBadName || (typename === 'Literal' && isUnescaped && /["\\\r\n]/.test(text))) {
    throw new Error(`It uses ${JSON.stringify(text)} as a name. Rename it.`);
  }
  for (const [field, child] of Object.entries(node)) {
    if (typeof child !== 'object' || child === null) continue;
    checkNode(child, vars, UNESCAPED.test(`${typename}.${field}`) || (isUnescaped && field !== 'args'));
  }
}
