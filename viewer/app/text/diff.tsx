import { diffWordsWithSpace, structuredPatch } from 'diff';
import { type ReactNode, useMemo, useState } from 'react';
import { count, printable } from '../../../core/util/text.ts';
import { numbered } from '../ui/page.tsx';

const LINES_AT_FIRST = 200;
const PATIENCE_MS = 300;
const MAX_WORD_EDITS = 200;
const LINE_KINDS: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'place', '\\': 'place' };

/** `text`, with the words that `other` lacks marked. */
export function WordDiff({ text, other }: { text: string; other: string }): ReactNode {
  const parts = useMemo(() => diffWordsWithSpace(other, text, { maxEditLength: MAX_WORD_EDITS }), [text, other]);
  if (!parts) return <mark>{text}</mark>;
  return numbered(parts).map(
    ([place, { value, added, removed }]) => !removed && (added ? <mark key={place}>{value}</mark> : value),
  );
}

/** Each starts with its sign, as in a unified diff. `before` is null where it is not known. */
export function diffLines(before: string | null, after: string): string[] {
  const patch = before === null ? undefined : structuredPatch('', '', before, after, '', '', { timeout: PATIENCE_MS });
  if (!patch) return ['@The whole text', ...after.split('\n').map((line) => ` ${line}`)];
  const isPlaced = before && after && (patch.hunks.length > 1 || patch.hunks[0]?.newStart !== 1);
  return patch.hunks.flatMap(({ newStart, lines }) => [...(isPlaced ? [`@Line ${newStart}`] : []), ...lines]);
}

/** Two forms of a value, under its name. */
export function TextDiff({ title, before, after }: { title: string; before: string; after: string }): ReactNode {
  const lines = useMemo(() => {
    const [old = '', now = ''] = [before, after].map((text) => text && `${printable(text)}\n`);
    return [`@${title}`, ...diffLines(old, now)];
  }, [title, before, after]);
  return <DiffLines lines={lines} />;
}

/** By index, the line that a changed line replaced or was replaced by, where as many lines came as went. */
function partnersIn(lines: readonly string[]): Map<number, string> {
  const partners = new Map<number, string>();
  const signs = lines.map((line) => line.charAt(0) || ' ').join('');
  for (const { index, 1: removed = '', 2: added = '' } of signs.matchAll(/(-+)(\+*)/g)) {
    if (removed.length !== added.length) continue;
    for (let old = index; old < index + removed.length; old++) {
      partners.set(old, lines[old + added.length] ?? '').set(old + added.length, lines[old] ?? '');
    }
  }
  return partners;
}

export function DiffLines({ lines }: { lines: string[] }): ReactNode {
  const [limit, setLimit] = useState(LINES_AT_FIRST);
  const partners = useMemo(() => partnersIn(lines), [lines]);
  return (
    <div className="diff mono boxed">
      {numbered(lines.slice(0, limit)).map(([place, line]) => {
        const partner = partners.get(place);
        return (
          <div key={place} className={LINE_KINDS[line.charAt(0)]}>
            {partner === undefined ? line.slice(1) : <WordDiff text={line.slice(1)} other={partner.slice(1)} />}
          </div>
        );
      })}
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
