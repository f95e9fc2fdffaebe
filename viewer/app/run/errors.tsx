import type { ReactNode } from 'react';
import { count, printable } from '../../../core/util/text.ts';
import type { Overview } from '../../api.ts';
import { href, trialHref } from '../route.ts';
import { Badge } from '../ui/badges.tsx';
import { Icon } from '../ui/icon.tsx';
import { Card } from '../ui/page.tsx';

export function Errors({ overview: { report, errors } }: { overview: Overview }): ReactNode {
  if (errors.length === 0) return null;
  const all = <a href={href('matrix', { run: report.run_id, show: 'errored' })}>All errored trials</a>;
  return (
    <Card title="Errored trials" hint={all}>
      <ul className="findings">
        {errors.map(({ message, trials, example }) => (
          <li key={message}>
            <Badge tone="yellow">{count(trials, 'trial')}</Badge>
            <div>{printable(message)}</div>
            {example && (
              <a className="button" href={trialHref(example)}>
                See a trial
                <Icon name="arrow" />
              </a>
            )}
          </li>
        ))}
      </ul>
    </Card>
  );
}
