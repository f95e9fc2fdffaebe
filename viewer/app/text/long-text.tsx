import { type ReactNode, use, useLayoutEffect, useMemo, useRef, useState } from 'react';
import { count } from '../../../core/util/text.ts';
import { excerptOf, failureIn } from './excerpt.ts';
import { formattedJson } from './json.ts';
import { markdownOf } from './markdown.tsx';
import { LeakedWords } from './marked.tsx';
import { TerminalText, withoutColours } from './terminal.tsx';

const MAX_MARKDOWN_CHARACTERS = 100_000;

interface Props {
  /** As the trace has it. */
  text: string;
  /** Past so many it folds. */
  lines?: number;
  /** `prose` is shown as it was written, and `answer` as Markdown. By default it is a program's input or output. */
  as?: 'prose' | 'answer';
  /** The part that shows while it is folded. A log that names no failure shows its end. */
  from?: 'start' | 'end' | 'failure';
}

/** Text from a trace. However it is formatted, the raw text is a click away, and all of it scrolls in a box. */
export function LongText({ text: raw, lines = 6, as, from = 'start' }: Props): ReactNode {
  const [unfolded, setUnfolded] = useState(false);
  const leaked = use(LeakedWords).some((word) => raw.includes(word));
  // Formatting could split a leaked word, or leave it out.
  const [showsRaw, setShowsRaw] = useState(leaked);
  const json = useMemo(() => (as === 'prose' ? raw : formattedJson(raw)), [raw, as]);
  const text = (showsRaw ? raw : json).trimEnd();
  const part = useMemo(
    () => excerptOf(text, lines, from === 'failure' ? (failureIn(withoutColours(text).split('\n')) ?? 'end') : from),
    [text, lines, from],
  );
  const folds = part.text.length < text.length;
  const isWhole = !folds || unfolded || leaked;
  const shown = isWhole ? text : part.text;
  const isMarkdown = as === 'answer' && json === raw && shown.length <= MAX_MARKDOWN_CHARACTERS;
  const markdown = useMemo(() => (isMarkdown ? markdownOf(shown) : undefined), [isMarkdown, shown]);
  const rendered = showsRaw ? undefined : markdown;

  const [box, rest] = [useRef<HTMLDivElement>(null), useRef<HTMLSpanElement>(null)];
  useLayoutEffect(() => {
    if (unfolded && box.current && rest.current) box.current.scrollTop = rest.current.offsetTop;
  }, [unfolded]);

  const isCode = !as || (json !== raw && !showsRaw);
  const classes = [rendered ? 'markdown' : 'text', isCode && 'mono', folds && isWhole && 'boxed'];
  return (
    <div className="long-text">
      <div ref={box} className={classes.filter(Boolean).join(' ')}>
        {part.start > 0 && (isWhole ? <TerminalText text={text.slice(0, part.start)} /> : '…\n')}
        <span ref={rest} />
        {rendered ?? <TerminalText text={isWhole ? text.slice(part.start) : shown} />}
        {!isWhole && !rendered && part.start + shown.length < text.length && ' …'}
      </div>
      {folds && !leaked && (
        <button type="button" className="link" aria-expanded={unfolded} onClick={() => setUnfolded(!unfolded)}>
          {unfolded ? 'Show less' : `Show all ${count(raw.length, 'character')}`}
        </button>
      )}
      {(markdown || json !== raw) && (
        <button type="button" className="link" onClick={() => setShowsRaw(!showsRaw)}>
          {showsRaw ? 'Formatted' : 'Raw text'}
        </button>
      )}
    </div>
  );
}
