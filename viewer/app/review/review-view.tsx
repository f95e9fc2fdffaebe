import { type ReactNode, useState } from 'react';
import type { LabelledTrial, TrialLabel } from '../../../core/schemas/labels.ts';
import { count } from '../../../core/util/text.ts';
import { apiPath, type Review } from '../../api.ts';
import { useReview, write } from '../data.ts';
import { amendRoute, href } from '../route.ts';
import { RunPage } from '../run/run-page.tsx';
import { Mark } from '../ui/badges.tsx';
import { Loaded, Notice } from '../ui/notice.tsx';
import { numbered } from '../ui/page.tsx';
import { Agreement } from './agreement.tsx';
import { BlindTrial } from './blind-trial.tsx';

/** Stands for the figures in a URL, where a number stands for a trial of the sample. */
const RESULTS = 'results';

const isOf = (label: LabelledTrial, trial: LabelledTrial): boolean =>
  label.task_id === trial.task_id && label.version === trial.version && label.trial === trial.trial;

export function ReviewView({ run, at }: { run: string; at: string | null }): ReactNode {
  return (
    <RunPage run={run} tab="review">
      {({ report }) => <Sample run={report.run_id} at={at} />}
    </RunPage>
  );
}

function Sample({ run, at }: { run: string; at: string | null }): ReactNode {
  return (
    <Loaded what="the sample" from={useReview(run)}>
      {(review) =>
        review.trials.length === 0 ? (
          <Notice
            title="No trial was judged by a rubric"
            text={`Pass and fail go by a task's own rubric. To label the judge's scores, run \`passk calibrate ${run} --labels labels.csv\`.`}
          />
        ) : (
          <Labelling run={run} review={review} at={at} />
        )
      }
    </Loaded>
  );
}

function Labelling({ run, review, at }: { run: string; review: Review; at: string | null }): ReactNode {
  const [given, setGiven] = useState<TrialLabel[]>([]);
  const known = [...review.labels, ...given];
  const labels = review.trials.map((trial) => known.findLast((label) => isOf(label, trial)));
  const labelled = labels.filter(Boolean).length;
  const place = at === null ? labels.indexOf(undefined) : Number(at) - 1;
  const trial = review.trials[place];

  function goTo(next: number): void {
    amendRoute({ at: next < labels.length ? Math.max(0, next) + 1 : RESULTS });
    scrollTo(0, 0);
  }

  async function save(label: TrialLabel): Promise<void> {
    await write(apiPath.labels(run), label);
    setGiven((earlier) => [...earlier, label]);
  }

  return (
    <>
      <nav className="marks" aria-label="The sample">
        {numbered(labels).map(([each, label]) => (
          <Mark
            key={each}
            status={label ? (label.label === 'pass' ? 'passed' : 'failed') : 'pending'}
            label={`Trial ${each + 1} of the sample: ${label ? `labelled ${label.label}` : 'no label'}`}
            to={href('review', { run, at: each + 1 })}
            current={each === place || undefined}
          />
        ))}
        <span className="muted">
          {labelled} of {count(labels.length, 'trial')} labelled
        </span>
        {trial && labelled > 0 && <a href={href('review', { run, at: RESULTS })}>Finish, and see agreement</a>}
      </nav>
      {trial ? (
        <BlindTrial
          key={`${place} ${labels[place]?.note}`}
          run={run}
          trial={trial}
          title={`Trial ${place + 1} of ${labels.length}`}
          given={labels[place]}
          onSave={save}
          onMove={(by) => goTo(place + by)}
        />
      ) : (
        <Agreement run={run} />
      )}
    </>
  );
}
