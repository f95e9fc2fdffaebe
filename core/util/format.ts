import type { Failure } from '../schemas/result.ts';
import { shellWord } from './shell.ts';
import { printable } from './text.ts';

export const UNKNOWN = '–';
export const MARK_OF = { passed: 'p', failed: 'f', errored: 'e', pending: '.' } as const;

/** Never rounds to 0% or 100% a rate that is neither. */
export function percent(rate: number | null): string {
  if (rate === null) return UNKNOWN;
  if (rate > 0 && rate < 0.0005) return '<0.1%';
  if (rate >= 0.9995 && rate < 1) return '>99.9%';
  return `${decimal(rate * 100, 1)}%`;
}

/** A difference of rates. It keeps two decimals, so that a drop just over 5 points does not read as 5. */
export function points(difference: number): string {
  const text = decimal(difference * 100, 2);
  return `${text} ${text === '1' ? 'point' : 'points'}`;
}

export function signedPoints(difference: number): string {
  return `${difference > 0 ? '+' : ''}${decimal(difference * 100, 1)}`;
}

export function usd(amount: number | null): string {
  if (amount === null) return UNKNOWN;
  if (amount === 0) return '$0';
  const digits = Math.max(2, Math.min(12, 2 - Math.floor(Math.log10(amount))));
  const [dollars, cents = ''] = decimal(amount, digits).split('.');
  return `$${dollars}.${cents.padEnd(2, '0')}`;
}

export function seconds(amount: number | null): string {
  return amount === null ? UNKNOWN : `${decimal(amount, amount < 1 ? 2 : 1)} s`;
}

/** An ISO 8601 time, to the minute. */
export function minuteOf(time: string): string {
  return time.slice(0, 16).replace('T', ' ');
}

/** By the most decimals that each shows. Making one takes far longer than using it. */
const formats: Intl.NumberFormat[] = [];

export function decimal(value: number | null, digits: number): string {
  if (value === null) return UNKNOWN;
  formats[digits] ??= new Intl.NumberFormat('en-US', { maximumFractionDigits: digits });
  // Adding 0 turns −0 into 0.
  return formats[digits].format(Number(value.toFixed(digits)) + 0);
}

/** "a, b, c and 4 more". */
export function someOf(names: readonly string[], shown = 3): string {
  const more = names.length - shown;
  return more > 0 ? `${names.slice(0, shown).join(', ')} and ${decimal(more, 0)} more` : names.join(', ');
}

/** Without the step's number, which stands beside it. */
export function evidenceOf({ step, evidence }: Failure): string {
  return printable(evidence.replace(new RegExp(`^Step ${step}: `), ''));
}

interface VersionOfRun {
  run_id: string;
  version: string;
}

export function referenceTo({ run_id, version }: VersionOfRun): string {
  return shellWord(`${run_id}:${version}`);
}

export function traceCommand(of: VersionOfRun, taskId: string, trial: number): string {
  const words = `${referenceTo(of)} ${shellWord(taskId)}`;
  return taskId.startsWith('-') ? `passk trace --trial ${trial} -- ${words}` : `passk trace ${words} --trial ${trial}`;
}
