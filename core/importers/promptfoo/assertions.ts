import { parse } from 'csv-parse/sync';
import { patternProblem } from '../../graders/checks/pattern.ts';
import { messageOf, UsageError } from '../../schemas/errors.ts';
import { type Json, type JsonObject, withoutUndefined } from '../../schemas/json.ts';
import { contentOf, isFileUrl, yamlIn } from './files.ts';
import type { GraderFiles } from './grader-files.ts';
import { render } from './render.ts';
import { type Assertion, assertionSchema, check, otherKeys, type Test } from './schemas.ts';

/** What templates/assertions.mjs checks. */
const IN_JAVASCRIPT = /^(not-)?(i?contains(-all|-any)?|equals|regex|starts-with|is-json|contains-json|javascript)$/;
const RUBRIC = /^(llm-rubric|model-graded-closedqa)$/;
const PROMPTFOO_ONLY = /\bcontext\b\W{1,3}(?:get\(.)?(provider\w*|logProbs|trace|metadata)\b|\b(process\.\w+)/;

export interface AssertionContext {
  folder: string;
  vars: JsonObject;
  graders: GraderFiles;
}

/** A test's assertions, sorted by what checks them in passk. */
export class Checks {
  readonly answer: JsonObject = {};
  readonly rubrics: JsonObject = {};
  readonly constraints: JsonObject = {};
  readonly javascript: Assertion[] = [];
  readonly python: Assertion[] = [];
  /** What would change a verdict and is not carried over. */
  readonly unsupported: string[] = [];
  readonly notes = new Set<string>();
  readonly #test: Test;
  readonly #context: AssertionContext;

  constructor(test: Test, context: AssertionContext) {
    this.#test = test;
    this.#context = context;
    for (const assertion of test.assert) {
      try {
        this.#add(this.#fill(assertion));
      } catch (error) {
        if (!(error instanceof UsageError)) throw error;
        this.unsupported.push(`The assertion ${assertion.type} is not carried over. ${messageOf(error)}`);
      }
    }
  }

  #add(assertion: Assertion): void {
    const { type, value, threshold, weight, transform = this.#test.options?.transform } = assertion;
    const isPlain = transform === undefined && !this.#test.threshold && weight !== 0;
    if (isPlain && this.#addToAnswer(assertion)) return;
    if (runsInJavaScript(assertion)) this.javascript.push(assertion);
    else if (!RUBRIC.test(type) && !/^((not-)?python|cost|latency)$/.test(type)) {
      throw new UsageError('passk has no such check. Write a rubric or a grader in its place.');
    } else if (!isPlain) throw new UsageError("It cannot have a transform, a weight of 0 or a test's threshold.");
    else if (type.endsWith('python')) this.python.push(assertion);
    else if (RUBRIC.test(type)) {
      if (typeof value !== 'string' || value.trim() === '') throw new UsageError('Its value must be text.');
      if (threshold !== undefined) throw new UsageError("passk's judge gives a verdict, so it takes no threshold.");
      this.rubrics[`rubric_${Object.keys(this.rubrics).length + 1}`] = value;
    } else if (!threshold) throw new UsageError('It needs a threshold.');
    else {
      const [key, limit] = type === 'cost' ? ['max_cost_usd', threshold] : ['max_seconds', threshold / 1000];
      this.constraints[key] = Math.min(limit, Number(this.constraints[key] ?? limit));
    }
  }

  /** `expect.answer` holds one pattern and one rule for case. An assertion that does not fit there goes to a grader. */
  #addToAnswer({ type, value }: Assertion): boolean {
    const { answer } = this;
    const values = [value].flat();
    const isText = (item: unknown): boolean => typeof item === 'number' || (typeof item === 'string' && item !== '');
    const ignoresCase = type.includes('icontains');
    const fitsCase = Object.keys(answer).length === 0 || Boolean(answer.ignore_case) === ignoresCase;
    if (!fitsCase || values.length === 0 || !values.every(isText)) return false;
    if (Array.isArray(value) !== /-(all|any)$/.test(type)) return false;
    const texts = values.map(String);
    const list = /^i?contains(-all)?$/.test(type) ? 'contains' : /^not-i?contains(-any)?$/.test(type) && 'not_contains';
    if (list) answer[list] = [...((answer[list] ?? []) as string[]), ...texts];
    else if (type === 'equals' && !('equals' in answer)) answer.equals = String(value);
    else if (type === 'regex' && !('regex' in answer) && !patternProblem(String(value))) answer.regex = String(value);
    else return false;
    if (ignoresCase) answer.ignore_case = true;
    return true;
  }

  /** Puts variables and files in place, so that a grader needs neither. */
  #fill(written: Assertion): Assertion {
    const { type, threshold, weight, transform, config } = written;
    for (const key of otherKeys(written, assertionSchema)) {
      if (key === 'rubricPrompt') throw new UsageError('It has a rubricPrompt, and the judge has its own.');
      this.notes.add(`The ${key} of the assertion ${type} is not carried over.`);
    }
    if (isFileUrl(transform)) throw new UsageError('Its transform is a file. Write the code in place.');
    const assert = written.assert?.map((inner) => this.#fill(check(assertionSchema, inner, 'A member')) as Json);
    return withoutUndefined({ type, ...this.#valueOf(written), threshold, weight, transform, config, assert });
  }

  #valueOf({ type, value: written }: Assertion): { value?: Json; script?: string } {
    const { folder, vars, graders } = this.#context;
    const isCode = /(javascript|python)$/.test(type);
    if (written === undefined && /json$|^(cost|latency|assert-set)$/.test(type)) return {};
    if (written === undefined) return IN_JAVASCRIPT.test(type) || isCode ? missingValue() : {};
    if (isCode && isFileUrl(written)) return { script: graders.addScript(written, checkCode) };
    const fill = (item: Json): Json =>
      typeof item === 'string' && !isFileUrl(item) ? render(item, vars) : contentOf(folder, item);
    const value = Array.isArray(written) ? written.map(fill) : fill(written);
    // Every answer holds the empty text, which is what a variable that is missing gives.
    const isEmpty = [value].flat().every((item) => item === '' || item === null);
    if (isEmpty && /(contains(-all|-any)?|regex|starts-with)$/.test(type)) {
      throw new UsageError('Its value is empty. Check its vars.');
    }
    if (typeof value !== 'string') return { value };
    if (isCode) checkCode(value);
    if (type.endsWith('json')) return { value: yamlIn(value) };
    if (!/-(all|any)$/.test(type)) return { value };
    return { value: itemsIn(value) };
  }
}

function itemsIn(list: string): string[] {
  try {
    return parse(list, { trim: true, relax_quotes: true, relax_column_count: true }).flat().filter(Boolean);
  } catch (cause) {
    throw new UsageError('Its value has a stray quote. Write it as a list.', { cause });
  }
}

function runsInJavaScript({ type, assert = [] }: Assertion): boolean {
  return type === 'assert-set' ? (assert as Assertion[]).every(runsInJavaScript) : IN_JAVASCRIPT.test(type);
}

function missingValue(): never {
  throw new UsageError('It has no value.');
}

function checkCode(code: string): void {
  const [, field, global] = PROMPTFOO_ONLY.exec(code) ?? [];
  if (field ?? global) throw new UsageError(`Its code reads ${global ?? `context.${field}`}, which a grader lacks.`);
}
