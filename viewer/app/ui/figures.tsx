import type { ReactNode } from 'react';

/** A row of large figures, by label. */
export function Figures({ of }: { of: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="figures">
      {Object.entries(of).map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
