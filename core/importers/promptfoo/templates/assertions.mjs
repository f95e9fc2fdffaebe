// Written by `passk import`. It checks the promptfoo assertions that a task lists in metadata.promptfoo.javascript.
import { isDeepStrictEqual } from 'node:util';
import { Validator } from '@cfworker/json-schema';
import * as scripts from './scripts.mjs';

export async function check({ task, answer }) {
  const { javascript: assertions, vars, prompt, metadata, transform, threshold } = task.metadata.promptfoo;
  return checkAll({ assert: assertions, threshold, transform }, answer, { vars, prompt, test: { vars, metadata } });
}

/** With a threshold, the weighted mean of the scores decides. Without one, every assertion must pass. */
async function checkAll({ assert: assertions, threshold, transform }, answer, context) {
  const failures = [];
  let [total, weights] = [0, 0];
  for (const assertion of assertions) {
    const { type, weight = 1 } = assertion;
    const { pass, score = Number(pass), reason } = await checkOne(assertion, transform, answer, context);
    if (!pass && weight !== 0) failures.push(`${type}: ${reason ?? JSON.stringify(assertion.value ?? false)}`);
    total += score * weight;
    weights += weight;
  }
  const mean = weights > 0 ? total / weights : 0;
  const pass = threshold ? mean >= threshold : failures.length === 0;
  return { pass, score: Math.min(Math.max(mean, 0), 1), reason: failures.join('; ') };
}

async function checkOne(assertion, outerTransform, answer, context) {
  const type = assertion.type.replace(/^not-/, '');
  const isInverse = type !== assertion.type;
  // Code that does not compile is the suite's fault, so it throws here and errors the trial.
  const transforms = [outerTransform, assertion.transform].filter(Boolean).map(compile);
  const code = type === 'javascript' && (assertion.script ? scriptOf(assertion.script) : compile(assertion.value));
  const schema = type.endsWith('json') && new Validator(assertion.value || {}, '7');
  try {
    let output = answer;
    for (const transform of transforms) output = await transform(output, context);
    if (type === 'assert-set') return await checkAll({ ...assertion, transform: undefined }, output, context);
    // As in promptfoo, an answer that is not JSON fails both equals and not-equals of an object.
    if (type === 'equals' && typeof assertion.value === 'object' && typeof output === 'string') JSON.parse(output);
    if (!code) return { pass: holds(type, assertion.value, output, schema) !== isInverse };
    const result = await code(output, { ...context, config: assertion.config });
    if (typeof result === 'boolean') return { pass: result !== isInverse };
    if (typeof result === 'number') {
      const { threshold } = assertion;
      return { pass: (threshold === undefined ? result > 0 : result >= threshold) !== isInverse, score: result };
    }
    if (typeof result?.pass === 'boolean') return { ...result, pass: result.pass !== isInverse };
    return { pass: false, reason: 'It returned no boolean, number or { pass }' };
  } catch (error) {
    // As in promptfoo, JSON.parse(output) fails an answer that is not JSON.
    return { pass: false, reason: String(error) };
  }
}

function holds(type, value, output, schema) {
  const text = typeof output === 'string' ? output : JSON.stringify(output);
  const fold = (part) => (type.startsWith('icontains') ? String(part).toLowerCase() : String(part));
  const has = (part) => fold(text).includes(fold(part));
  const isValid = (json) => json !== undefined && schema.validate(json).valid;
  if (type === 'equals')
    return typeof value === 'object'
      ? isDeepStrictEqual(...[JSON.stringify(value), text].map(parseJson))
      : text === String(value);
  if (type === 'regex') return new RegExp(value).test(text);
  if (type === 'starts-with') return text.startsWith(String(value));
  if (type === 'is-json') return isValid(parseJson(text));
  if (type === 'contains-json') return objectsIn(text).some(isValid);
  if (type.endsWith('-any')) return value.some(has);
  return type.endsWith('-all') ? value.every(has) : has(value);
}

function parseJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The outermost JSON objects in a text. */
function objectsIn(text) {
  const starts = [];
  const found = [];
  for (const { 0: token, index } of text.matchAll(/[{}]|"(?:[^"\\\n]|\\.)*"(?=\s*[,:\]}])/g)) {
    if (token === '{') starts.push(index);
    if (token !== '}' || starts.length === 0) continue;
    const start = starts.pop();
    const value = parseJson(text.slice(start, index + 1));
    if (value === undefined) continue;
    while (found.at(-1)?.start > start) found.pop();
    found.push({ start, value });
  }
  return found.map(({ value }) => value);
}

/** One line is an expression, perhaps after declarations. Several lines are a function's body. */
function compile(written) {
  const code = written.trimEnd();
  if (code.includes('\n')) return new Function('output', 'context', code);
  const line = code.trim().replace(/;+$/, '');
  const declarations = /^(const|let|var)\s(?:'[^']*'|"[^"]*"|`[^`]*`|[^'"`])*;/.exec(line)?.[0] ?? '';
  return new Function('output', 'context', `${declarations} return ${line.slice(declarations.length)}`);
}

function scriptOf(reference) {
  const [module, name = 'default'] = reference.split(':');
  const exported = new Map(Object.entries(scripts)).get(module);
  const found = exported[name] ?? exported.default?.[name];
  if (typeof found !== 'function') throw new Error(`${module} exports no function ${name}`);
  return found;
}
