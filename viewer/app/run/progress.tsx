import type { ReactNode } from 'react';
import type { TrialCounts } from '../../../core/report/types.ts';
import { trialsInWords } from '../../../core/report/words.ts';
import { decimal, usd } from '../../../core/util/format.ts';
import type { Overview } from '../../api.ts';
import { TrialBar, When } from '../ui/badges.tsx';
import { Figures } from '../ui/figures.tsx';
import { Icon } from '../ui/icon.tsx';
import { WithCommands } from '../ui/notice.tsx';
import { Card, numbered } from '../ui/page.tsx';

const SHARD_STATES = { done: 'check', begun: 'arrow', errored: 'alert', waiting: null } as const;
type ShardState = keyof typeof SHARD_STATES;
const MAX_SHARDS_DRAWN = 1_000;

function stateOf({ planned, errored, pending }: TrialCounts): ShardState {
  if (errored > 0) return 'errored';
  if (pending === 0) return 'done';
  return pending < planned ? 'begun' : 'waiting';
}

export function Progress({ overview }: { overview: Overview }): ReactNode {
  const { report, shards, last_active_at, temporal_url } = overview;
  const { trials, spend, next, stopped } = report;
  const states = shards.map(stateOf);
  const shardCounts = Object.keys(SHARD_STATES).flatMap((state) => {
    const number = states.filter((each) => each === state).length;
    return number > 0 ? `${decimal(number, 0)} ${state}` : [];
  });
  const temporal = temporal_url && (
    <a href={temporal_url} target="_blank" rel="noreferrer">
      Temporal UI <Icon name="outside" />
    </a>
  );
  return (
    <Card title="Progress" hint={temporal}>
      <div className="progress">
        {stopped && (
          <p className="callout yellow">
            <span>
              <strong>The run is {stopped.state}.</strong> <WithCommands text={stopped.reason ?? ''} />
            </span>
          </p>
        )}
        <Figures
          of={{
            'Trials scored': (
              <>
                {decimal(trials.passed + trials.failed, 0)}{' '}
                <small>of {decimal(trials.planned - (trials.skipped ?? 0), 0)}</small>
              </>
            ),
            Errored: decimal(trials.errored, 0),
            [spend.unpriced_trials > 0 ? 'Spent, where prices are known' : 'Spent']: (
              <>
                {usd(spend.total_usd)} {spend.budget_usd !== null && <small>of {usd(spend.budget_usd)}</small>}
              </>
            ),
            ...(report.status !== 'running' && { 'Last active': <When at={last_active_at} /> }),
          }}
        />
        <TrialBar trials={trials} />
        <p className="muted">Shards: {shardCounts.join(', ')}</p>
        <ol className="shards" aria-label="Shards">
          {numbered(shards.slice(0, MAX_SHARDS_DRAWN)).map(([number, shard]) => (
            <Shard key={number} number={number} trials={shard} />
          ))}
        </ol>
        {next && (
          <p className="muted">
            To {next.purpose}: <code>{next.command}</code>
          </p>
        )}
      </div>
    </Card>
  );
}

function Shard({ number, trials }: { number: number; trials: TrialCounts }): ReactNode {
  const state = stateOf(trials);
  const icon = SHARD_STATES[state];
  const label = `Shard ${number}, ${state}. ${trialsInWords({ trials })}`;
  return (
    <li className={`mark ${state}`} title={label} aria-label={label}>
      {icon && <Icon name={icon} />}
    </li>
  );
}
