import { Fragment, type ReactNode } from 'react';

/** Labels, each with its value. */
export function Pairs({ of }: { of: readonly (readonly [label: string, value: ReactNode])[] }): ReactNode {
  return (
    <dl className="padded pairs">
      {of.map(([label, value]) => (
        <Fragment key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}
