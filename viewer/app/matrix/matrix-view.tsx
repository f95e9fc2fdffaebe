import { type ReactNode, useMemo, useRef } from 'react';
import { decimal } from '../../../core/util/format.ts';
import type { Matrix, MatrixRow } from '../../api.ts';
import { useMatrix } from '../data.ts';
import { amendRoute, href } from '../route.ts';
import { RunPage } from '../run/run-page.tsx';
import { useKeys } from '../ui/keys.ts';
import { Loaded, Notice } from '../ui/notice.tsx';
import { LABELS, narrowed, STANDINGS } from './filters.ts';
import { Grid } from './grid.tsx';

interface Props {
  run: string;
  params: URLSearchParams;
}

export function MatrixView({ run, params }: Props): ReactNode {
  const matrix = useMatrix(run);
  return (
    <RunPage run={run} tab="matrix">
      {({ report }) => (
        <Loaded what="the trials" from={matrix}>
          {(loaded) => <Filtered run={report.run_id} params={params} matrix={loaded} />}
        </Loaded>
      )}
    </RunPage>
  );
}

function Filtered({ run, params, matrix }: Props & { matrix: Matrix }): ReactNode {
  const standings = useMemo(() => {
    const rows = narrowed(matrix.rows, params);
    const applies = (name: string): boolean =>
      (name !== 'broke' || matrix.has_baseline) && (name !== 'differs' || matrix.versions.length > 1);
    return STANDINGS.filter(({ name }) => applies(name)).map((each) => ({ ...each, rows: rows.filter(each.holds) }));
  }, [matrix, params]);
  const chosen = standings.find(({ name }) => name === params.get('show')) ?? standings[0];
  return (
    <>
      <search className="toolbar">
        <Search value={params.get('search') ?? ''} />
        <fieldset className="tabs" aria-label="Show">
          {standings.map(({ name, label, rows }) => (
            <button
              key={name}
              type="button"
              aria-pressed={name === chosen?.name}
              onClick={() => amendRoute({ show: name })}
            >
              {label} <span className="muted">{decimal(rows.length, 0)}</span>
            </button>
          ))}
        </fieldset>
        {LABELS.map((label) => (
          <LabelFilter key={label.name} {...label} rows={matrix.rows} value={params.get(label.name) ?? ''} />
        ))}
      </search>
      {chosen?.rows.length ? (
        <Grid run={run} matrix={matrix} rows={chosen.rows} />
      ) : (
        <Notice title="No task matches" text="Try another search, or fewer filters.">
          <a className="button" href={href('matrix', { run })}>
            Clear the filters
          </a>
        </Notice>
      )}
    </>
  );
}

function Search({ value }: { value: string }): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  useKeys({ '/': () => input.current?.select() });
  return (
    <input
      ref={input}
      type="search"
      aria-label="Search"
      placeholder="Search tasks and reasons  ( / )"
      value={value}
      onChange={({ target }) => amendRoute({ search: target.value })}
    />
  );
}

function LabelFilter(props: (typeof LABELS)[number] & { rows: MatrixRow[]; value: string }): ReactNode {
  const { name, label, valuesOf, rows, value } = props;
  const values = useMemo(() => [...new Set(rows.flatMap(valuesOf))].sort(), [rows, valuesOf]);
  if (values.length === 0) return null;
  return (
    <select aria-label={label} value={value} onChange={({ target }) => amendRoute({ [name]: target.value })}>
      <option value="">Any {label.toLowerCase()}</option>
      {values.map((each) => (
        <option key={each} value={each}>
          {each}
        </option>
      ))}
    </select>
  );
}
