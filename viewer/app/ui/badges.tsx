import type { ReactNode } from 'react';
import type { Level, Report, TrialCounts, Verdict } from '../../../core/report/types.ts';
import { trialsInWords } from '../../../core/report/words.ts';
import type { TrialStatus } from '../../../core/schemas/result.ts';
import type { GitState } from '../../../core/schemas/run.ts';
import { Icon, type IconName } from './icon.tsx';

type Tone = 'green' | 'yellow' | 'red' | 'blue' | 'grey';

const TONES = {
  GREEN: 'green',
  YELLOW: 'yellow',
  RED: 'red',
  NOTE: 'grey',
  passed: 'green',
  failed: 'red',
  errored: 'yellow',
  pending: 'grey',
} as const satisfies Record<Verdict | Level | TrialStatus, Tone>;

/** Every tone that judges has a shape too. */
const ICONS = { green: 'check', yellow: 'alert', red: 'cross', grey: 'dash' } as const satisfies Record<
  string,
  IconName
>;

export const toneOf = (standing: keyof typeof TONES): keyof typeof ICONS => TONES[standing];

export function Badge({ tone = 'grey', children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return <span className={`badge ${tone}`}>{children}</span>;
}

export function Standing({ of }: { of: keyof typeof TONES }): ReactNode {
  return (
    <Badge tone={toneOf(of)}>
      <Icon name={ICONS[toneOf(of)]} />
      {of}
    </Badge>
  );
}

export function RunStatus({ status }: Pick<Report, 'status'>): ReactNode {
  const tones = { running: 'blue', paused: 'yellow', incomplete: 'yellow', complete: 'grey' } as const;
  return <Badge tone={tones[status]}>{status}</Badge>;
}

export function Mark(props: { status: TrialStatus; label: string; to?: string; current?: boolean }): ReactNode {
  const { status, label, to, current } = props;
  const shared = { className: `mark ${status}`, title: label, 'aria-label': label };
  const icon = status !== 'pending' && <Icon name={ICONS[toneOf(status)]} />;
  return to ? (
    <a {...shared} href={to} aria-current={current}>
      {icon}
    </a>
  ) : (
    <span {...shared} role="img">
      {icon}
    </span>
  );
}

export function TrialBar({ trials }: { trials: TrialCounts }): ReactNode {
  const words = trialsInWords({ trials });
  return (
    <span className="trial-bar" role="img" aria-label={words} title={words}>
      {(['passed', 'failed', 'errored', 'pending'] as const).map(
        (status) => trials[status] > 0 && <span key={status} className={status} style={{ flexGrow: trials[status] }} />,
      )}
    </span>
  );
}

const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

export function When({ at }: { at: string }): ReactNode {
  return <time dateTime={at}>{DATE.format(new Date(at))}</time>;
}

export function Commit({ git }: { git: GitState | null }): ReactNode {
  if (!git) return null;
  return (
    <span className="commit" title={git.commit}>
      <span className="mono">{git.commit.slice(0, 8)}</span>
      {git.branch && <bdi> on {git.branch}</bdi>}
      {git.dirty && ', with uncommitted changes'}
    </span>
  );
}
