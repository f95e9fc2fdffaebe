import type { ReactNode } from 'react';
import type { Trial } from '../../api.ts';
import { LongText } from '../text/long-text.tsx';
import { Card } from '../ui/page.tsx';

export function Rubrics({ rubrics }: Pick<Trial, 'rubrics'>): ReactNode {
  if (rubrics.length === 0) return null;
  return (
    <Card title="Rubric" hint={rubrics.length > 1 && 'Every one must be met'}>
      <dl className="padded stack">
        {rubrics.map(([check, text]) => (
          <div key={check}>
            {rubrics.length > 1 && <dt>{check}</dt>}
            <dd>
              <LongText text={text} lines={16} as="prose" />
            </dd>
          </div>
        ))}
      </dl>
    </Card>
  );
}
