import { memo, type ReactNode } from 'react';
import { UNKNOWN } from '../../../core/util/format.ts';
import { printable } from '../../../core/util/text.ts';
import type { Matrix, MatrixRow, Reason, TrialRef } from '../../api.ts';
import { telltalePair } from '../../telltale-pair.ts';
import { useTrial } from '../data.ts';
import { pairHref, trialHref } from '../route.ts';
import { Badge, When } from '../ui/badges.tsx';
import { MarkRow } from '../ui/mark-row.tsx';
import { numbered } from '../ui/page.tsx';
import { patternOf, scoreIn } from './filters.ts';

const LEAD_CHARACTERS = 16;
const LINE_CHARACTERS = 200;

interface Props {
  matrix: Matrix;
  row: MatrixRow;
  search: string;
  hits: Reason[] | undefined;
}

export const Cells = memo(function Cells({ matrix, row, search, hits }: Props): ReactNode {
  const { task_id: task, difficulty, category, tags, baseline } = row;
  const [first] = matrix.columns;
  const pair = telltalePair(matrix, row);
  return (
    <>
      <th scope="row">
        {matrix.ingested && first ? (
          <ProductionTrace trial={{ run: first.run, task, version: first.version, trial: 0 }} />
        ) : (
          <>
            <span className="clipped" title={task}>
              {task}
            </span>
            <small className="clipped">
              {pair && (
                <a className="side-by-side" href={pairHref(...pair)} aria-label={`Compare trials of ${task}`}>
                  Compare
                </a>
              )}
              {[difficulty, category, ...tags].filter(Boolean).join(' · ')}
            </small>
          </>
        )}
      </th>
      {matrix.has_baseline && (
        <td>
          <span className="muted">{baseline ? `${baseline.passed}/${baseline.trials}` : UNKNOWN}</span>{' '}
          {row.broke && <Badge tone="red">broke</Badge>}
        </td>
      )}
      {numbered(matrix.columns).map(([column, { run, version, label }]) => {
        const { marks = '', reason } = row.cells[column] ?? {};
        const { passed, scored } = scoreIn(marks);
        const hit = hits?.find((each) => each.run === run && each.version === version);
        return (
          <td key={column}>
            <MarkRow
              marks={marks}
              name={`${task}, ${label}`}
              hrefOf={(trial) => trialHref({ run, task, version, trial })}
            >
              <span className="muted">{marks === '' ? 'not run' : scored > 0 && `${passed}/${scored}`}</span>
            </MarkRow>
            {hit && <Hit reason={hit} search={search} />}
            {!hit && reason && (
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

/** The part of a reason that the search found, as a link to its trial. */
function Hit({ reason: { text, ...trial }, search }: { reason: Reason; search: string }): ReactNode {
  const start = text.search(patternOf(search));
  const end = start + search.length;
  return (
    <small className="clipped">
      <a className="muted" href={trialHref(trial)}>
        Trial {trial.trial}: {start > LEAD_CHARACTERS && '…'}
        {text.slice(Math.max(0, start - LEAD_CHARACTERS), start)}
        <mark>{text.slice(start, end)}</mark>
        {text.slice(end, end + LINE_CHARACTERS)}
      </a>
    </small>
  );
}

/** Only its trace knows a production trace's prompt and date, so they are read for the rows in sight. */
function ProductionTrace({ trial }: { trial: TrialRef }): ReactNode {
  const evidence = useTrial(trial).data?.evidence;
  const prompt = printable(evidence?.moments.find(({ kind }) => kind === 'user')?.text.slice(0, LINE_CHARACTERS) ?? '');
  return (
    <>
      <span className="clipped" dir="auto" title={prompt}>
        {prompt || trial.task}
      </span>
      <small className="clipped">
        {evidence?.started_at && <When at={evidence.started_at} />}
        {evidence?.started_at && prompt && ' · '}
        {prompt && trial.task}
      </small>
    </>
  );
}
