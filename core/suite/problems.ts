import { isAbsolute, relative } from 'node:path';
import { closest, distance } from 'fastest-levenshtein';
import { UsageError } from '../schemas/errors.ts';
import { count } from '../util/text.ts';

export interface Place {
  file: string;
  line?: number;
  key?: string;
}

export interface Problem extends Place {
  message: string;
}

const MAX_PROBLEMS_SHOWN = 200;

/** Every error in a suite. */
export class SuiteError extends UsageError {
  readonly problems: readonly Problem[];

  constructor(problems: readonly Problem[]) {
    const lines = problems.slice(0, MAX_PROBLEMS_SHOWN).map(describeProblem);
    if (problems.length > lines.length)
      lines.push(`${problems.length - lines.length} more are not shown. validate --json lists them all.`);
    super([`The suite has ${count(problems.length, 'error')}.`, ...lines].join('\n'));
    this.problems = problems;
  }
}

/** Gathers problems, so that one pass reports them all. One that many tasks inherit counts once. */
export class Problems {
  readonly #byText = new Map<string, Problem>();
  /** How often a problem was added, repeats included. */
  reports = 0;

  add(place: Place, message: string): void {
    this.reports++;
    const problem = { ...place, file: shownPath(place.file), message };
    this.#byText.set(describeProblem(problem), problem);
  }

  addAll(problems: readonly Problem[]): void {
    for (const { message, ...place } of problems) this.add(place, message);
  }

  throwIfAny(): void {
    if (this.reports === 0) return;
    const inReadingOrder = (a: Problem, b: Problem): number =>
      a.file.localeCompare(b.file) || (a.line ?? 0) - (b.line ?? 0);
    throw new SuiteError([...this.#byText.values()].sort(inReadingOrder));
  }
}

export function describePlace({ file, line }: Place): string {
  return line === undefined ? shownPath(file) : `${shownPath(file)}:${line}`;
}

function describeProblem(problem: Problem): string {
  return [describePlace(problem), problem.key, problem.message].filter(Boolean).join(': ');
}

/** Relative to the working folder where the path lies inside it. */
export function shownPath(path: string): string {
  if (!isAbsolute(path)) return path;
  const inside = relative(process.cwd(), path);
  return inside.startsWith('..') ? path : inside || '.';
}

/** The known name that was most likely meant, if any is near enough. */
export function nearestName(name: string, known: readonly string[]): string | undefined {
  if (known.length === 0) return undefined;
  const folded = known.map((candidate) => candidate.toLowerCase());
  const wanted = name.toLowerCase();
  const nearest = closest(wanted, folded);
  const isNear = distance(wanted, nearest) <= Math.max(2, wanted.length / 3);
  const index = isNear ? folded.indexOf(nearest) : folded.findIndex((candidate) => candidate.includes(wanted));
  return known[index];
}

const MAX_NAMES_LISTED = 25;

/** What to tell the author of an unknown name: the nearest known one, or else the choices. */
export function suggestName(name: string, known: readonly string[]): string {
  const nearest = nearestName(name, known);
  if (nearest !== undefined) return `Did you mean "${nearest}"?`;
  if (known.length === 0) return 'Remove it.';
  return `Use one of: ${known.slice(0, MAX_NAMES_LISTED).join(', ')}${known.length > MAX_NAMES_LISTED ? ', …' : '.'}`;
}
