import { type ReactNode, useState } from 'react';
import { decimal, percent } from '../../../core/util/format.ts';
import { printable } from '../../../core/util/text.ts';
import { apiPath, type ReviewOutcome } from '../../api.ts';
import { useAction, useReviewOutcome, write } from '../data.ts';
import { trialHref } from '../route.ts';
import { Figures } from '../ui/figures.tsx';
import { Loaded, Warning } from '../ui/notice.tsx';
import { Card, numbered } from '../ui/page.tsx';

const GRADES = ['pass', 'fail'];

export function Agreement({ run }: { run: string }): ReactNode {
  return (
    <Loaded what="the agreement" from={useReviewOutcome(run)}>
      {(outcome) => (
        <>
          <Measured run={run} outcome={outcome} />
          {outcome.disagreements.length > 0 && <Disagreements run={run} outcome={outcome} />}
        </>
      )}
    </Loaded>
  );
}

function Measured({ run, outcome }: { run: string; outcome: ReviewOutcome }): ReactNode {
  const { model, labels, agreement, kappa, confusion } = outcome.calibration;
  const [saved, setSaved] = useState(false);
  const { act, busy, error } = useAction();
  const save = (): void =>
    act(async () => {
      await write(apiPath.calibration(run), {});
      setSaved(true);
    });
  return (
    <Card title="Agreement" hint={`The judge, ${model}, against these labels`}>
      <div className="padded stack agreement">
        <Figures
          of={{ Agreement: percent(agreement), "Cohen's kappa": decimal(kappa, 2), Labels: decimal(labels, 0) }}
        />
        {kappa === null && <p className="muted">There is no kappa, since every grade is the same.</p>}
        {outcome.rough && <p className="muted">With so few labels, these figures are rough.</p>}
        <table>
          <thead>
            <tr>
              <td />
              {GRADES.map((judge) => (
                <th key={judge} className="number">
                  Judge: {judge}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {GRADES.map((label) => (
              <tr key={label}>
                <th scope="row">Label: {label}</th>
                {GRADES.map((judge) => (
                  <td key={judge} className="number">
                    {confusion[label]?.[judge] ?? 0}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
        {saved ? (
          <p role="status">Saved. Reports of this judge now give these figures.</p>
        ) : (
          <button type="button" className="button" disabled={busy} onClick={save}>
            Save as the judge's calibration
          </button>
        )}
        {error && <Warning text={`The calibration was not saved. ${error.message}`} />}
      </div>
    </Card>
  );
}

function Disagreements({ run, outcome }: { run: string; outcome: ReviewOutcome }): ReactNode {
  return (
    <Card title="Disagreements">
      <ul className="rows">
        {numbered(outcome.disagreements).map(
          ([place, { task_id: task, version, trial, label, judge, reason, note }]) => (
            <li key={place}>
              <p>
                <a href={trialHref({ run, task, version, trial })}>
                  {task}, {version}, trial {trial}
                </a>
              </p>
              <p>
                <strong>Label: {label}.</strong> <bdi>{printable(note)}</bdi>
              </p>
              <p>
                <strong>Judge: {judge}.</strong> <bdi>{printable(reason)}</bdi>
              </p>
            </li>
          ),
        )}
      </ul>
    </Card>
  );
}
