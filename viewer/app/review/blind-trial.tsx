import { type ReactNode, useState } from 'react';
import type { LabelledTrial, TrialLabel } from '../../../core/schemas/labels.ts';
import { MAX_NOTE_LENGTH, NOTE_TOO_LONG } from '../../../core/schemas/note-length.ts';
import { count } from '../../../core/util/text.ts';
import { useAction, useTrial } from '../data.ts';
import { ChangedFiles } from '../trial/changed-files.tsx';
import { Rubrics } from '../trial/rubrics.tsx';
import { Timeline } from '../trial/timeline.tsx';
import { Icon } from '../ui/icon.tsx';
import { useKeys } from '../ui/keys.ts';
import { Loaded, Warning } from '../ui/notice.tsx';
import { Card } from '../ui/page.tsx';

interface Props {
  run: string;
  trial: LabelledTrial;
  title: string;
  given: TrialLabel | undefined;
  onSave(label: TrialLabel): Promise<void>;
  onMove(by: number): void;
}

/** A trial as the judge saw it: with no verdict, no check, and no name of a version or a model. */
export function BlindTrial(props: Props): ReactNode {
  const { run, trial, title } = props;
  return (
    <Loaded what="the trial" from={useTrial({ run, task: trial.task_id, version: trial.version, trial: trial.trial })}>
      {({ evidence, rubrics }) => (
        <div className="trial review">
          <div className="stack">
            <Card title={title} hint={trial.task_id}>
              {evidence && <Timeline evidence={{ ...evidence, leaked: [] }} failures={[]} chosen={null} />}
            </Card>
            {evidence && <ChangedFiles files={evidence.files} />}
          </div>
          <aside className="stack">
            <Rubrics rubrics={rubrics} />
            <LabelForm {...props} />
          </aside>
        </div>
      )}
    </Loaded>
  );
}

function LabelForm({ trial, given, onSave, onMove }: Props): ReactNode {
  const [note, setNote] = useState(given?.note ?? '');
  const { act, busy, error } = useAction();
  const give = (label: TrialLabel['label']): void =>
    act(async () => {
      const excess = note.length - MAX_NOTE_LENGTH;
      if (excess > 0) throw new Error(`${NOTE_TOO_LONG}. Shorten this one by ${count(excess, 'character')}.`);
      await onSave({ ...trial, label, note });
      onMove(1);
    });
  // A key that is held down would otherwise label the following trials unread.
  useKeys({
    p: ({ repeat }) => repeat || give('pass'),
    f: ({ repeat }) => repeat || give('fail'),
    j: () => onMove(1),
    k: () => onMove(-1),
  });
  return (
    <Card title="Your label" hint="By the rubric alone">
      <div className="padded stack">
        <textarea
          aria-label="Note"
          placeholder="A note, which is saved with the label"
          rows={2}
          value={note}
          onChange={({ target }) => setNote(target.value)}
        />
        <div className="choices">
          <button
            type="button"
            className="button green"
            disabled={busy}
            aria-pressed={given?.label === 'pass'}
            onClick={() => give('pass')}
          >
            <Icon name="check" /> Pass
          </button>
          <button
            type="button"
            className="button red"
            disabled={busy}
            aria-pressed={given?.label === 'fail'}
            onClick={() => give('fail')}
          >
            <Icon name="cross" /> Fail
          </button>
          <button type="button" className="button" onClick={() => onMove(1)}>
            Skip
          </button>
        </div>
        {error && <Warning text={`The label was not saved. ${error.message}`} />}
        <small className="keys">
          <kbd>p</kbd> pass, <kbd>f</kbd> fail, <kbd>j</kbd> <kbd>k</kbd> next and previous
        </small>
      </div>
    </Card>
  );
}
