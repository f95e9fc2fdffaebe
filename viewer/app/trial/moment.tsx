import { Fragment, type ReactNode } from 'react';
import type { Failure } from '../../../core/schemas/result.ts';
import { decimal, evidenceOf, seconds, usd } from '../../../core/util/format.ts';
import type { Call, Moment } from '../../api.ts';
import { Badge } from '../ui/badges.tsx';
import { Icon } from '../ui/icon.tsx';
import { LongText } from '../ui/long-text.tsx';
import { numbered } from '../ui/page.tsx';

const TITLES = {
  system: 'System prompt',
  user: 'User',
  note: 'Note',
  side_call: 'Side call',
  reply: 'Agent',
  call: 'Tool call',
};
const EFFECT_TONES = { read: 'grey', write: 'blue', irreversible: 'yellow' } as const;

interface Props {
  moment: Moment;
  failures: Failure[];
  /** The trial's length in seconds, which gives the moment a bar that shows when it took place. */
  length?: number;
}

export function MomentBody({ moment, failures, length }: Props): ReactNode {
  const { kind, call, text, reasoning } = moment;
  return (
    <div className={`moment ${kind}`}>
      <header>
        <h3 className={call ? 'mono' : undefined}>{call?.tool ?? TITLES[kind]}</h3>
        {call && <CallBadges call={call} />}
        <Meters moment={moment} length={length} />
      </header>
      {reasoning && (
        <div className="reasoning">
          <LongText text={`Reasoning: ${reasoning}`} lines={2} prose />
        </div>
      )}
      {text && <LongText text={text} lines={kind === 'system' ? 1 : 12} prose />}
      {call && <Exchange call={call} />}
      {numbered(call?.requests ?? []).map(([place, request]) => (
        <div key={place} className="moment request">
          <header>
            <h4 className="mono">{request.tool}</h4>
            <CallBadges call={request} />
          </header>
          <Exchange call={request} />
        </div>
      ))}
      <Failures failures={failures} />
    </div>
  );
}

export function Failures({ failures }: { failures: Failure[] }): ReactNode {
  return numbered(failures).map(([place, failure]) => (
    <p key={place} className="callout red">
      <Icon name="cross" />
      <span>
        <strong>{failure.check}</strong> {evidenceOf(failure)}
      </span>
    </p>
  ));
}

function CallBadges({ call: { effect, approved, fault, outcome, applied } }: { call: Call }): ReactNode {
  const [yes, no] = effect === 'irreversible' ? ['approved', 'not approved'] : ['granted', 'denied'];
  return (
    <>
      {effect && <Badge tone={EFFECT_TONES[effect]}>{effect}</Badge>}
      {approved !== null && <Badge tone={approved ? 'green' : 'red'}>{approved ? yes : no}</Badge>}
      {fault && <Badge tone="yellow">injected fault: {fault.replaceAll('_', ' ')}</Badge>}
      {outcome !== 'ok' && outcome !== 'fault' && <Badge tone="red">{outcome.replaceAll('_', ' ')}</Badge>}
      {outcome !== 'ok' && applied && <Badge>took effect</Badge>}
    </>
  );
}

function Meters({ moment: { usage, cost_usd, at, seconds: took }, length }: Omit<Props, 'failures'>): ReactNode {
  const parts = [
    usage && `${decimal(usage.input, 0)} in, ${decimal(usage.output, 0)} out`,
    cost_usd !== null && usd(cost_usd),
    took !== null && seconds(took),
  ];
  return (
    <span className="meters muted">
      {parts.filter(Boolean).join(' · ')}
      {length !== undefined && length > 0 && at !== null && took !== null && (
        <span className="span" title={`From ${seconds(at)} of ${seconds(length)}`}>
          <i style={{ left: `${Math.min(98, (100 * at) / length)}%`, width: `${(100 * took) / length}%` }} />
        </span>
      )}
    </span>
  );
}

function Exchange({ call }: { call: Call }): ReactNode {
  return (
    <div className="exchange">
      {call.http && <p className="http mono">{call.http}</p>}
      {call.arguments.length > 0 && (
        <dl>
          {call.arguments.map(([name, value]) => (
            <Fragment key={name}>
              <dt className="mono">{name}</dt>
              <dd>
                <LongText text={value} />
              </dd>
            </Fragment>
          ))}
        </dl>
      )}
      <div className="result">
        <Icon name="arrow" />
        {call.result ? (
          <LongText text={call.result} lines={4} />
        ) : (
          <span className="muted">{call.result === null ? 'No result was seen' : 'An empty result'}</span>
        )}
      </div>
    </div>
  );
}
