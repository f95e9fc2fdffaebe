import { type ReactNode, useMemo, useRef, useState } from 'react';
import type { Finding } from '../../../core/report/types.ts';
import { decimal } from '../../../core/util/format.ts';
import type { Matrix, MatrixRow } from '../../api.ts';
import { useReasons } from '../data.ts';
import { amendRoute } from '../route.ts';
import { useKeys } from '../ui/keys.ts';
import { Loaded, Notice } from '../ui/notice.tsx';
import { hitsOf, LABELS, narrowed, STANDINGS, searchIn } from './filters.ts';
import { Grid } from './grid.tsx';

interface Props {
  params: URLSearchParams;
  matrix: Matrix;
  /** The URL may name one by its place, to show its tasks alone. */
  findings: Finding[];
}

const NO_FILTERS = Object.fromEntries(
  ['search', 'show', 'finding', ...LABELS.map(({ name }) => name)].map((name) => [name, null]),
);

export function FilteredMatrix({ params, matrix, findings }: Props): ReactNode {
  const search = searchIn(params);
  const [aboutToSearch, setAboutToSearch] = useState(false);
  const reasons = useReasons(matrix, aboutToSearch || search !== '');
  const hits = useMemo(() => hitsOf(matrix, reasons.data ?? [], search), [matrix, reasons.data, search]);
  const finding = params.has('finding') ? findings[Number(params.get('finding'))] : undefined;
  const standings = useMemo(() => {
    const named = new Set(finding?.tasks);
    const rows = narrowed(matrix.rows, params, hits).filter(({ task_id }) => !finding || named.has(task_id));
    return STANDINGS.filter(({ applies }) => applies?.(matrix) ?? true).map((each) => ({
      ...each,
      rows: rows.filter(each.holds),
    }));
  }, [matrix, params, hits, finding]);
  const chosen = standings.find(({ name }) => name === params.get('show')) ?? standings[0];
  const isSearching = search !== '' && !reasons.data;
  const found = chosen?.rows.length ? (
    <Grid matrix={matrix} rows={chosen.rows} search={search} hits={hits} />
  ) : (
    <Notice title="No task matches" text="Try another search, or fewer filters.">
      <button type="button" className="button" onClick={() => amendRoute(NO_FILTERS)}>
        Clear the filters
      </button>
    </Notice>
  );
  return (
    <>
      <search className="toolbar" id="tasks" tabIndex={-1}>
        <Search value={params.get('search') ?? ''} onFocus={() => setAboutToSearch(true)} />
        <fieldset className="tabs" aria-label="Show">
          {standings.map(({ name, label, rows }) => (
            <button
              key={name}
              type="button"
              aria-pressed={name === chosen?.name}
              onClick={() => amendRoute({ show: name })}
            >
              {label} <span className="muted">{isSearching ? '…' : decimal(rows.length, 0)}</span>
            </button>
          ))}
        </fieldset>
        {LABELS.map((label) => (
          <LabelFilter key={label.name} {...label} rows={matrix.rows} value={params.get(label.name) ?? ''} />
        ))}
      </search>
      {finding && (
        <p className="callout blue">
          <span>
            <strong>Only the tasks of a finding:</strong> {finding.message}{' '}
            <button type="button" className="link" onClick={() => amendRoute({ finding: null })}>
              Show all tasks
            </button>
          </span>
        </p>
      )}
      {isSearching ? (
        <Loaded what="the failures" from={reasons}>
          {() => found}
        </Loaded>
      ) : (
        found
      )}
    </>
  );
}

function Search({ value, onFocus }: { value: string; onFocus(): void }): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  useKeys({ '/': () => input.current?.select() });
  return (
    <input
      ref={input}
      type="search"
      aria-label="Search"
      placeholder="Search tasks and failures  ( / )"
      value={value}
      onFocus={onFocus}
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
