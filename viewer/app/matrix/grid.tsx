import { useWindowVirtualizer } from '@tanstack/react-virtual';
import { memo, type ReactNode, useCallback, useLayoutEffect, useRef, useState } from 'react';
import { UNKNOWN } from '../../../core/util/format.ts';
import type { Matrix, MatrixRow } from '../../api.ts';
import { trialHref } from '../route.ts';
import { Badge, Mark } from '../ui/badges.tsx';
import { useKeys } from '../ui/keys.ts';
import { MarkRow } from '../ui/mark-row.tsx';
import { SeriesName } from '../ui/series.tsx';
import { scoreIn } from './filters.ts';

const ROW_HEIGHT = 53;
const COLUMN_WIDTH = 170;

/** Only the rows near the window are in the page. */
export function Grid({ run, matrix, rows }: { run: string; matrix: Matrix; rows: MatrixRow[] }): ReactNode {
  const body = useRef<HTMLTableSectionElement>(null);
  const [top, setTop] = useState(0);
  useLayoutEffect(() => setTop((body.current?.getBoundingClientRect().top ?? 0) + scrollY), []);
  const list = useWindowVirtualizer({
    count: rows.length,
    getItemKey: useCallback((index: number) => rows[index]?.task_id ?? index, [rows]),
    initialOffset: () => history.state?.scrollY ?? 0,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
    scrollMargin: top,
  });
  useKeys({ j: () => moveFocus(1), k: () => moveFocus(-1) });
  const { versions, has_baseline } = matrix;
  const layout = {
    '--columns': `minmax(0, 1fr) ${has_baseline ? '130px' : ''} repeat(${versions.length}, minmax(0, 1.3fr))`,
    minWidth: COLUMN_WIDTH * (versions.length + 1 + Number(has_baseline)),
  };
  return (
    <>
      <p className="legend muted">
        {(['passed', 'failed', 'errored', 'pending'] as const).map((status) => (
          <span key={status}>
            <Mark status={status} label={status} /> {status}
          </span>
        ))}
        <span>
          Each mark opens its trial. <kbd>j</kbd> <kbd>k</kbd> move between rows
        </span>
      </p>
      <table className="card matrix" aria-rowcount={rows.length + 1} style={layout}>
        <thead>
          <tr aria-rowindex={1}>
            <th>Task</th>
            {has_baseline && <th>Baseline</th>}
            {versions.map((name, series) => (
              <th key={name}>
                <SeriesName series={series} name={name} />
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
              {rows[index] && <Cells run={run} matrix={matrix} row={rows[index]} />}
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

const Cells = memo(function Cells({ run, matrix, row }: { run: string; matrix: Matrix; row: MatrixRow }): ReactNode {
  const { task_id: task, difficulty, category, tags, baseline } = row;
  return (
    <>
      <th scope="row">
        <span className="clipped" title={task}>
          {task}
        </span>
        <small className="clipped">{[difficulty, category, ...tags].filter(Boolean).join(' · ')}</small>
      </th>
      {matrix.has_baseline && (
        <td>
          <span className="muted">{baseline ? `${baseline.passed}/${baseline.trials}` : UNKNOWN}</span>{' '}
          {row.broke && <Badge tone="red">broke</Badge>}
        </td>
      )}
      {matrix.versions.map((version, column) => {
        const { marks = '', reason } = row.cells[column] ?? {};
        const { passed, scored } = scoreIn(marks);
        return (
          <td key={version}>
            <MarkRow
              marks={marks}
              name={`${task}, ${version}`}
              hrefOf={(trial) => trialHref({ run, task, version, trial })}
            >
              <span className="muted">{scored > 0 && `${passed}/${scored}`}</span>
            </MarkRow>
            {reason && (
              <small className="clipped" title={reason}>
                {reason}
              </small>
            )}
          </td>
        );
      })}
    </>
  );
});
