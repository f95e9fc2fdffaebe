import { Option } from 'commander';
import type { Verdict } from '../core/report/types.ts';

export const EXIT = { ok: 0, red: 1, usage: 2, incomplete: 3 } as const;

export type FailOn = 'red' | 'yellow';

export function failOnOption(): Option {
  return new Option('--fail-on <verdict>', 'The mildest verdict that exits 1 (default: red)').choices([
    'red',
    'yellow',
  ]);
}

export function exitStatusOf(verdict: Verdict | undefined, complete: boolean, failOn: FailOn = 'red'): number {
  if (verdict === 'RED' || (verdict === 'YELLOW' && failOn === 'yellow')) return EXIT.red;
  return complete ? EXIT.ok : EXIT.incomplete;
}
