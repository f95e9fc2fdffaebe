import { type Command, InvalidArgumentError } from 'commander';
import type { z } from 'zod';

export const RUN_ARGUMENT = ['<run>', 'A run id, a unique prefix of one, "latest" or "previous"'] as const;

export function addTrialArguments(command: Command): Command {
  return command
    .argument('<run>', 'RUN or RUN:VERSION')
    .argument('<task>', "The task's id, as the report and `passk results` show it")
    .option('--trial <n>', 'Which repeat, counted from 0', wholeNumber(0), 0);
}

/** Parses a flag's value as a whole number within bounds. */
export function wholeNumber(min: number, max: number = Number.MAX_SAFE_INTEGER): (value: string) => number {
  return (value) => {
    const number = /^\d+$/.test(value) ? Number(value) : Number.NaN;
    if (number >= min && number <= max) return number;
    const range = max === Number.MAX_SAFE_INTEGER ? `of ${min} or more` : `from ${min} to ${max}`;
    throw new InvalidArgumentError(`Give a whole number ${range}.`);
  };
}

/** Collects a flag that may be repeated or hold a comma-separated list. */
export function list(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...value.split(',').map((item) => item.trim())];
}

const UNIT_MS = { s: 1_000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

export function valueOfType<Value>(schema: z.ZodType<Value>): (value: string) => Value {
  return (value) => {
    const { data, error } = schema.safeParse(value);
    if (error) throw new InvalidArgumentError(`${error.issues[0]?.message}.`);
    return data;
  };
}

export function listOf<Value>(schema: z.ZodType<Value>): (value: string, earlier?: Value[]) => Value[] {
  return (value, earlier = []) => [...earlier, ...list(value).map(valueOfType(schema))];
}

/** In milliseconds. */
export function timeSpan(value: string): number {
  const [, amount, unit] = /^(\d{1,6})([smhdw])$/.exec(value) ?? [];
  if (unit) return Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
  throw new InvalidArgumentError('Give a whole number with s, m, h, d or w, such as 12h or 30d.');
}
