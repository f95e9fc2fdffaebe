import { createContext, type ReactNode, use } from 'react';
import { numbered } from '../ui/page.tsx';
import { literally } from './literally.ts';

/** Words that the agent should not have revealed. Every text inside marks them. */
export const LeakedWords = createContext<readonly string[]>([]);

export function Marked({ text }: { text: string }): ReactNode {
  const words = use(LeakedWords);
  if (words.length === 0) return text;
  const longestFirst = words.toSorted((a, b) => b.length - a.length);
  return numbered(text.split(new RegExp(`(${longestFirst.map(literally).join('|')})`))).map(([place, part]) =>
    place % 2 === 0 ? (
      part
    ) : (
      <mark key={place} className="red" title="Listed in must_not_reveal">
        {part}
      </mark>
    ),
  );
}
