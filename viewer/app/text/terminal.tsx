import Anser from 'anser';
import type { ReactNode } from 'react';
import { printable } from '../../../core/util/text.ts';
import { numbered } from '../ui/page.tsx';
import { Marked } from './marked.tsx';

/** Colours, and the erasing of a line that tools such as grep send with them. Any other code is spelled out. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: the escape character is what it looks for
const STYLE_CODE = /(\u001b\[[\d;]*[mK])/;
const HUE = /^ansi-(?:bright-)?(red|green|yellow|blue|magenta|cyan)$/;

/** Only the style codes are left as they were, so that no other code can hide text. */
const readable = (text: string): string =>
  text
    .split(STYLE_CODE)
    .map((part, place) => (place % 2 === 1 ? part : printable(part)))
    .join('');

export const withoutColours = (text: string): string => text.replace(new RegExp(STYLE_CODE, 'g'), '');

/** A program's output. Colours come from the theme and backgrounds are left out, so all of it can be read. */
export function TerminalText({ text }: { text: string }): ReactNode {
  if (!STYLE_CODE.test(text)) return <Marked text={printable(text)} />;
  return numbered(Anser.ansiToJson(readable(text), { use_classes: true, remove_empty: true })).map(
    ([place, { content, fg, bg, decorations }]) => {
      const hue = (HUE.exec(bg) ?? HUE.exec(fg))?.[1];
      const classes = [hue ?? [], decorations].flat().map((name) => `ansi-${name}`);
      return (
        <span key={place} className={classes.join(' ')}>
          <Marked text={content} />
        </span>
      );
    },
  );
}
