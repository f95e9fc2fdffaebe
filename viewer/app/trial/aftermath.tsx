import type { ReactNode } from 'react';
import { count, printable } from '../../../core/util/text.ts';
import type { Evidence, Trial } from '../../api.ts';
import { DiffLines } from '../text/diff.tsx';
import { LongText } from '../text/long-text.tsx';
import { Standing } from '../ui/badges.tsx';
import { Card } from '../ui/page.tsx';
import { Pairs } from '../ui/pairs.tsx';
import { ChangedFiles } from './changed-files.tsx';
import { Rubrics } from './rubrics.tsx';

/** What the trial left behind, and what was said of it. */
export function Aftermath({ trial, evidence }: { trial: Trial; evidence: Evidence }): ReactNode {
  const { result, rubrics, verifier_command } = trial;
  const { state, files, verifier, stderr, service_logs } = evidence;
  const reasons = Object.entries(result.grading.judge_reasons ?? {});
  const logs = [
    ...service_logs.map(({ name, log }) => ({ title: `The log of ${name}`, log })),
    ...(stderr ? [{ title: "The agent's standard error", log: stderr }] : []),
  ];
  return (
    <>
      {verifier && (
        <Card title="Verifier" hint={<Standing of={verifier.passed ? 'passed' : 'failed'} />}>
          <div className="padded stack">
            <p>{printable(verifier.evidence)}</p>
            {verifier_command && (
              <div className="command">
                <LongText text={`$ ${verifier_command}`} />
              </div>
            )}
            {verifier.output && (
              <LongText text={verifier.output} lines={24} from={verifier.passed ? 'end' : 'failure'} />
            )}
          </div>
        </Card>
      )}
      <Rubrics rubrics={rubrics} />
      {reasons.length > 0 && (
        <Card title="The judge's reasons">
          <Pairs
            of={reasons.map(([question, reason]) => [
              question.replaceAll('_', ' '),
              <LongText key={question} text={reason} as="prose" />,
            ])}
          />
        </Card>
      )}
      {state && <StateChanges {...state} />}
      <ChangedFiles files={files} />
      {logs.map(({ title, log }) => (
        <Card key={title} title={title}>
          <div className="padded">
            <LongText text={log} lines={16} from={result.status === 'passed' ? 'end' : 'failure'} />
          </div>
        </Card>
      ))}
    </>
  );
}

export function StateChanges(props: NonNullable<Evidence['state']> & { title?: string }): ReactNode {
  const { changes, total, title = 'Difference in state' } = props;
  const shown = changes.length < total ? `The first ${changes.length} of ` : '';
  const lines = changes.flatMap(({ path, before, after }) => [
    `@${path}`,
    ...(before ? [`-${before}`] : []),
    ...(after ? [`+${after}`] : []),
  ]);
  return (
    <Card title={title} hint={total > 0 && `${shown}${count(total, 'change')} to the fixtures`}>
      {total === 0 && <p className="padded muted">The state is as the task set it up.</p>}
      <DiffLines lines={lines} />
    </Card>
  );
}
