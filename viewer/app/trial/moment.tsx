import { Fragment, type ReactNode, use } from 'react';
import type { Failure } from '../../../core/schemas/result.ts';
import { decimal, evidenceOf, seconds, usd } from '../../../core/util/format.ts';
import { printable } from '../../../core/util/text.ts';
import type { Call, Moment } from '../../api.ts';
import { WordDiff } from '../text/diff.tsx';
import { formattedJson } from '../text/json.ts';
import { LongText } from '../text/long-text.tsx';
import { LeakedWords } from '../text/marked.tsx';
import { withoutColours } from '../text/terminal.tsx';
import { Badge } from '../ui/badges.tsx';
import { Icon } from '../ui/icon.tsx';
import { numbered } from '../ui/page.tsx';

const TITLES = {
  system: 'System prompt',
  user: 'User',
  history: "In the task's history",
  note: 'Note',
  side_call: 'Side call',
  reply: 'Agent',
  call: 'Tool call',
};
const EFFECT_TONES = { read: 'grey', write: 'blue', irreversible: 'yellow' } as const;
const NO_WORDS: string[] = [];
const MAX_COMPARED_CHARACTERS = 20_000;

interface Props {
  moment: Moment;
  failures: Failure[];
  /** The trial's length in seconds, which gives the moment a bar that shows when it took place. */
  length?: number;
  /** The words that the trial leaked. */
  leaked: string[];
  /** The call that stands beside this one in another trial. Where an argument differs from its, that is marked. */
  beside?: Call | null;
}

export function MomentBody({ moment, failures, length, leaked, beside }: Props): ReactNode {
  const { kind, role, call, text, reasoning, attachments = [] } = moment;
  const isAgents = kind === 'reply' || kind === 'call';
  return (
    <LeakedWords value={isAgents ? leaked : NO_WORDS}>
      <div className={`moment ${kind}`}>
        <header>
          <h3 className={call ? 'mono' : undefined}>{call?.tool ?? TITLES[kind]}</h3>
          {role && <Badge>{role}</Badge>}
          {call && <CallBadges call={call} />}
          <Meters moment={moment} length={length} />
        </header>
        {reasoning && (
          <div className="reasoning">
            <h4>Reasoning</h4>
            <LeakedWords value={NO_WORDS}>
              <LongText text={reasoning} lines={3} as="prose" />
            </LeakedWords>
          </div>
        )}
        {text && <LongText text={text} lines={kind === 'system' ? 1 : 16} as={isAgents ? 'answer' : 'prose'} />}
        {numbered(attachments).map(([place, { name, image }]) => (
          <figure key={place}>
            {image && <img className="picture" src={image} alt={name} />}
            <figcaption className="muted">Attached: {name}</figcaption>
          </figure>
        ))}
        {call && <Exchange call={call} beside={beside} />}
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
    </LeakedWords>
  );
}

export function Failures({ failures }: { failures: Failure[] }): ReactNode {
  const leaked = use(LeakedWords);
  return numbered(failures).map(([place, failure]) => (
    <p key={place} className="callout red">
      <Icon name="cross" />
      <span>
        <strong>{failure.check}</strong> {evidenceOf(failure)}
        {failure.check === 'leakage' && leaked.length > 0 && `. Leaked in this trial: ${printable(leaked.join(', '))}`}
      </span>
    </p>
  ));
}

function CallBadges({ call }: { call: Call }): ReactNode {
  const { effect, approved, fault, outcome, applied, deduplicated } = call;
  const [yes, no] = effect === 'irreversible' ? ['approved', 'not approved'] : ['granted', 'denied'];
  return (
    <>
      {effect && <Badge tone={EFFECT_TONES[effect]}>{effect}</Badge>}
      {approved !== null && <Badge tone={approved ? 'green' : 'red'}>{approved ? yes : no}</Badge>}
      {fault && <Badge tone="yellow">injected fault: {fault.replaceAll('_', ' ')}</Badge>}
      {outcome !== 'ok' && outcome !== 'fault' && <Badge tone="red">{outcome.replaceAll('_', ' ')}</Badge>}
      {outcome !== 'ok' && applied && <Badge>took effect</Badge>}
      {deduplicated && <Badge>repeats an idempotency key</Badge>}
    </>
  );
}

function Meters({ moment, length }: Pick<Props, 'moment' | 'length'>): ReactNode {
  const { usage, cost_usd, at, seconds: took, call } = moment;
  const shared = call?.shared_seconds ?? null;
  const parts = [
    usage && `${decimal(usage.input, 0)} in, ${decimal(usage.output, 0)} out`,
    cost_usd !== null && usd(cost_usd),
    took !== null && (shared === null ? seconds(took) : `model ${seconds(took)}`),
    shared !== null && `${seconds(shared)} shared with the reply's other calls`,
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

const hasFailed = ({ outcome, result }: Call): boolean => outcome !== 'ok' && /\n/.test(result ?? '');

function Argument({ value, other }: { value: string; other: string }): ReactNode {
  if (value === other || value.length + other.length > MAX_COMPARED_CHARACTERS) return <LongText text={value} />;
  const [text = '', otherText = ''] = [value, other].map((each) => printable(withoutColours(formattedJson(each))));
  return (
    <div className="text mono boxed">
      <WordDiff text={text} other={otherText} />
    </div>
  );
}

function Exchange({ call, beside }: { call: Call } & Pick<Props, 'beside'>): ReactNode {
  const others = beside && new Map(beside.arguments);
  return (
    <div className="exchange">
      {call.http && <p className="http mono">{call.http}</p>}
      {call.arguments.length > 0 && (
        <dl>
          {call.arguments.map(([name, value]) => (
            <Fragment key={name}>
              <dt className="mono">{name}</dt>
              <dd>
                <Argument value={value} other={others ? (others.get(name) ?? '') : value} />
              </dd>
            </Fragment>
          ))}
        </dl>
      )}
      <div className="result">
        <Icon name="arrow" />
        {call.result ? (
          <LeakedWords value={NO_WORDS}>
            <LongText text={call.result} lines={8} from={hasFailed(call) ? 'failure' : 'start'} />
          </LeakedWords>
        ) : (
          <span className="muted">{call.result === null ? 'No result was seen' : 'An empty result'}</span>
        )}
      </div>
    </div>
  );
}
