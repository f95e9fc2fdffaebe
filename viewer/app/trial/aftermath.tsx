import { structuredPatch } from 'diff';
import { type ReactNode, useMemo, useState } from 'react';
import type { Result } from '../../../core/schemas/result.ts';
import { count, printable } from '../../../core/util/text.ts';
import type { Evidence, FileChange } from '../../api.ts';
import { Badge, Standing } from '../ui/badges.tsx';
import { LongText } from '../ui/long-text.tsx';
import { WithCommands } from '../ui/notice.tsx';
import { Card, numbered } from '../ui/page.tsx';
import { Pairs } from '../ui/pairs.tsx';

const FILES_OPEN_AT_FIRST = 3;
const LINES_AT_FIRST = 200;
const DIFF_PATIENCE_MS = 300;
const CHANGE_TONES = { added: 'green', modified: 'blue', deleted: 'red' } as const;

/** What the trial left behind, and what was said of it. */
export function Aftermath({ evidence, result }: { evidence: Evidence; result: Result }): ReactNode {
  const { state, files, verifier, stderr, service_logs } = evidence;
  const reasons = Object.entries(result.grading.judge_reasons ?? {});
  return (
    <>
      {state && <StateChanges {...state} />}
      {files.length > 0 && (
        <Card title="Changed files" hint={count(files.length, 'file')}>
          {files.map((file) => (
            <File key={file.path} file={file} openAtFirst={files.length <= FILES_OPEN_AT_FIRST} />
          ))}
        </Card>
      )}
      {verifier && (
        <Card title="Verifier" hint={<Standing of={verifier.passed ? 'passed' : 'failed'} />}>
          <div className="padded stack">
            <p>{printable(verifier.evidence)}</p>
            {verifier.output && <LongText text={verifier.output} lines={24} fromEnd />}
          </div>
        </Card>
      )}
      {reasons.length > 0 && (
        <Card title="The judge's reasons">
          <Pairs
            of={reasons.map(([question, reason]) => [
              question.replaceAll('_', ' '),
              <LongText key={question} text={printable(reason)} prose />,
            ])}
          />
        </Card>
      )}
      {service_logs.map(({ name, log }) => (
        <Card key={name} title={`The log of ${name}`}>
          <div className="padded">
            <LongText text={log} lines={16} fromEnd />
          </div>
        </Card>
      ))}
      {stderr && (
        <Card title="The agent's standard error">
          <div className="padded">
            <LongText text={stderr} lines={16} fromEnd />
          </div>
        </Card>
      )}
    </>
  );
}

export function StateChanges({ changes, total }: NonNullable<Evidence['state']>): ReactNode {
  const shown = changes.length < total ? `The first ${changes.length} of ` : '';
  return (
    <Card title="Difference in state" hint={total > 0 && `${shown}${count(total, 'change')} to the fixtures`}>
      {total === 0 && <p className="padded muted">The state is as the task set it up.</p>}
      {numbered(changes).map(([place, { path, before, after }]) => (
        <Lines key={place} lines={[`@${path}`, ...(before ? [`-${before}`] : []), ...(after ? [`+${after}`] : [])]} />
      ))}
    </Card>
  );
}

function File({ file, openAtFirst }: { file: FileChange; openAtFirst: boolean }): ReactNode {
  const [open, setOpen] = useState(openAtFirst);
  const lines = useMemo(() => (open ? diffLines(file) : []), [open, file]);
  return (
    <details className="file" open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <span className="mono">{file.path}</span>
        <Badge tone={CHANGE_TONES[file.change]}>{file.change}</Badge>
        <span className="muted">{file.change !== 'deleted' && count(file.bytes, 'byte')}</span>
      </summary>
      {file.remark && (
        <p className="padded muted">
          <WithCommands text={file.remark} />
        </p>
      )}
      <Lines lines={lines} />
    </details>
  );
}

/** Each starts with its sign, as in a unified diff. */
function diffLines({ before, after }: FileChange): string[] {
  if (after === null || (before === null && after === '')) return [];
  const patch =
    before === null ? undefined : structuredPatch('', '', before, after, '', '', { timeout: DIFF_PATIENCE_MS });
  if (!patch) return ['@The whole file as it ended', ...after.split('\n').map((line) => ` ${line}`)];
  return patch.hunks.flatMap(({ newStart, lines }) => [...(before && after ? [`@Line ${newStart}`] : []), ...lines]);
}

const LINE_KINDS: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'place', '\\': 'place' };

function Lines({ lines }: { lines: string[] }): ReactNode {
  const [limit, setLimit] = useState(LINES_AT_FIRST);
  return (
    <div className="diff mono">
      {numbered(lines.slice(0, limit)).map(([place, line]) => (
        <div key={place} className={LINE_KINDS[line.charAt(0)]}>
          {line.slice(1)}
        </div>
      ))}
      {lines.length > limit && (
        <div className="place">
          <button type="button" className="link" onClick={() => setLimit(limit * 10)}>
            Show more of its {count(lines.length, 'line')}
          </button>
        </div>
      )}
    </div>
  );
}
