import { useWindowVirtualizer } from '@tanstack/react-virtual';
import { type CSSProperties, type ReactNode, useCallback, useLayoutEffect, useRef, useState } from 'react';
import type { Matrix, MatrixRow } from '../../api.ts';
import { Mark } from '../ui/badges.tsx';
import { useKeys } from '../ui/keys.ts';
import { numbered } from '../ui/page.tsx';
import { SeriesName } from '../ui/series.tsx';
import { Cells } from './cells.tsx';
import type { Hits } from './filters.ts';

const ROW_HEIGHT = 53;

/** Only the rows near the window are in the page. */
export function Grid({
  matrix,
  rows,
  search,
  hits,
}: {
  matrix: Matrix;
  rows: MatrixRow[];
  search: string;
  hits: Hits;
}): ReactNode {
  const body = useRef<HTMLTableSectionElement>(null);
  const [top, setTop] = useState(0);
  useLayoutEffect(() => setTop(Math.round((body.current?.getBoundingClientRect().top ?? 0) + scrollY)));
  const list = useWindowVirtualizer({
    count: rows.length,
    getItemKey: useCallback((index: number) => rows[index]?.task_id ?? index, [rows]),
    initialOffset: () => history.state?.scrollY ?? 0,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
    scrollMargin: top,
  });
  useKeys({ j: () => moveFocus(1), k: () => moveFocus(-1) });
  const { columns, has_baseline } = matrix;
  const layout = { '--versions': columns.length, '--baseline': Number(has_baseline) } as CSSProperties;
  return (
    <>
      <p className="legend muted">
        {(['passed', 'failed', 'errored', 'pending'] as const).map((status) => (
          <span key={status}>
            <Mark status={status} label={status} /> {status}
          </span>
        ))}
        <span className="keys">
          Each mark opens its trial. <kbd>j</kbd> <kbd>k</kbd> move between rows
        </span>
      </p>
      <table
        className={has_baseline ? 'card matrix with-baseline' : 'card matrix'}
        aria-rowcount={rows.length + 1}
        style={layout}
      >
        <thead>
          <tr aria-rowindex={1}>
            <th>{matrix.ingested ? 'Trace' : 'Task'}</th>
            {has_baseline && <th>Baseline</th>}
            {numbered(columns).map(([series, { label }]) => (
              <th key={series}>
                <SeriesName series={series} name={label} />
              </th>
            ))}
          </tr>
        </thead>
        <tbody ref={body} style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ key, index, start }) => (
            <tr
              key={key}
              ref={list.measureElement}
              data-index={index}
              aria-rowindex={index + 2}
              style={{ top: start - top }}
            >
              {rows[index] && (
                <Cells matrix={matrix} row={rows[index]} search={search} hits={hits.get(rows[index].task_id)} />
              )}
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}

/** To the same column of the next row, and there to the first trial that did not pass. */
function moveFocus(by: 1 | -1): void {
  const cell = document.activeElement?.closest('td');
  const row = by > 0 ? cell?.parentElement?.nextElementSibling : cell?.parentElement?.previousElementSibling;
  const target = cell ? row?.children[cell.cellIndex] : document.querySelector('.matrix tbody tr');
  (target?.querySelector<HTMLElement>('a.mark:not(.passed)') ?? target?.querySelector<HTMLElement>('a.mark'))?.focus();
}
