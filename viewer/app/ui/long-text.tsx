import { type ReactNode, useState } from 'react';
import { count } from '../../../core/util/text.ts';

const CHARACTERS_PER_LINE = 110;

/** Text from a trace, exactly as it is. Past `lines` it folds; `fromEnd` keeps its end, where a log has its news. */
export function LongText(props: { text: string; lines?: number; prose?: boolean; fromEnd?: boolean }): ReactNode {
  const { text, lines = 6, prose, fromEnd } = props;
  const [unfolded, setUnfolded] = useState(false);
  const room = lines * CHARACTERS_PER_LINE;
  const part = fromEnd
    ? text.trimEnd().slice(-room).split('\n').slice(-lines).join('\n')
    : text.slice(0, room).split('\n').slice(0, lines).join('\n');
  const folds = part.length < text.trimEnd().length;
  return (
    <div className={prose ? 'text' : 'text mono'}>
      {folds && !unfolded ? (fromEnd ? `… ${part}` : `${part} …`) : text}
      {folds && (
        <button type="button" className="link" aria-expanded={unfolded} onClick={() => setUnfolded(!unfolded)}>
          {unfolded ? 'Show less' : `Show all ${count(text.length, 'character')}`}
        </button>
      )}
    </div>
  );
}
