import { createContext, Script } from 'node:vm';
import { type ValidationResult, Validator } from '@cfworker/json-schema';
import { isObject, type Json, type JsonObject, tryParseShallowJson } from './json.ts';
import type { ToolCallPart } from './model.ts';
import type { ToolSpec } from './tools.ts';

const VALIDATION_MS = 1_000;
/** Without these keywords, validation takes time in proportion to the arguments' size. */
const SLOW_KEYWORD = /"(pattern|patternProperties|format|uniqueItems|\$ref|\$recursiveRef)":/;

/** Undefined where the time ran out. */
type Validate = (args: Json) => ValidationResult | undefined;
const validators = new WeakMap<JsonObject, Validate>();

/** The model's own text where that is not JSON. Some models write nothing at all for a tool that takes nothing. */
export function argumentsOf(call: ToolCallPart): Json {
  return call.arguments.trim() === '' ? {} : (tryParseShallowJson(call.arguments) ?? call.arguments);
}

/** What is wrong with a call's arguments, in words for the agent; undefined where they fit the tool's schema. */
export function argumentErrors({ parameters }: Pick<ToolSpec, 'parameters'>, args: Json): string | undefined {
  if (!isObject(args)) return 'The arguments must be one JSON object.';
  const validate = validators.get(parameters) ?? validatorOf(parameters);
  validators.set(parameters, validate);
  const validation = validate(plainCopy(args));
  if (!validation) return `The arguments could not be matched to the schema's patterns in ${VALIDATION_MS / 1000} s.`;
  if (validation.valid) return undefined;
  return validation.errors
    .filter(({ keyword }) => !['properties', 'items', 'false'].includes(keyword))
    .slice(0, 10)
    .map(({ instanceLocation, error }) => `${instanceLocation.replace('#', 'arguments')}: ${error}`)
    .join('\n');
}

function validatorOf(schema: JsonObject): Validate {
  // The validator writes on its schema.
  const validator = new Validator(plainCopy(schema), '2020-12', false);
  // A time-out starts a thread at every call, which costs far more than a usual validation.
  const mayBeSlow = SLOW_KEYWORD.test(JSON.stringify(schema));
  return (args) => (mayBeSlow ? validateInTime(validator, args) : validator.validate(args));
}

/** The validator knows only JavaScript's numbers. The tool itself still gets the exact ones. */
function plainCopy(value: JsonObject): JsonObject {
  return JSON.parse(JSON.stringify(value));
}

const runValidator = new Script('validate()');
let context: object | undefined;

/** Only a script's time-out can interrupt a `pattern` that backtracks for hours. */
function validateInTime(validator: Validator, args: Json): ValidationResult | undefined {
  context ??= createContext();
  Object.assign(context, { validate: () => validator.validate(args) });
  try {
    return runValidator.runInContext(context, { timeout: VALIDATION_MS });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return undefined;
    throw error;
  }
}
