import type { ReactNode } from 'react';
import type { Difference } from '../../../core/report/types.ts';
import type { Json } from '../../../core/schemas/json.ts';
import { TextDiff } from '../text/diff.tsx';
import { Card } from '../ui/page.tsx';

function textOf(value: Json): string {
  if (value === null) return '';
  return typeof value === 'string' ? value : JSON.stringify(value, null, 2);
}

/** The settings that differ, whole. The report's own line cuts long ones short. */
export function Differences({ differences }: { differences: Difference[] }): ReactNode {
  return (
    <Card title="What changed" hint={differences.length > 0 && 'In the configuration, from the base to the candidate'}>
      {differences.length === 0 && <p className="padded muted">Nothing in the two versions' configuration differs.</p>}
      {differences.map(({ name, before, after }) => (
        <TextDiff key={name} title={name} before={textOf(before)} after={textOf(after)} />
      ))}
    </Card>
  );
}
