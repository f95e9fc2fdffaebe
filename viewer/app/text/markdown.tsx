import MarkdownIt, { type Token } from 'markdown-it';
import { createElement, Fragment, type ReactNode } from 'react';
import { printable } from '../../../core/util/text.ts';
import { Marked } from './marked.tsx';

/*
 * The parser's tokens become elements from a fixed list, and no HTML is ever made. A link or an image is shown as its
 * words and its address, so nothing in an answer can fetch, or lead anywhere.
 */

/** Made at its first use, since most views show no answer. */
let parser: MarkdownIt | undefined;
const BLOCKS = new Set(['p', 'ul', 'ol', 'blockquote', 'table']);
const ELEMENTS = new Set([...BLOCKS, 'li', 'thead', 'tbody', 'tr', 'th', 'td', 'strong', 'em', 's']);
const PLAIN = new Set(['paragraph_open', 'paragraph_close', 'inline', 'text', 'softbreak']);

/** Undefined where the text has no formatting, and so reads best as it is. */
export function markdownOf(text: string): ReactNode | undefined {
  parser ??= new MarkdownIt({ html: false, breaks: true }).disable('reference');
  const tokens = parser.parse(text, {});
  const isPlain = ({ type, children }: Token): boolean => PLAIN.has(type) && (children ?? []).every(isPlain);
  return tokens.every(isPlain) ? undefined : elementsOf(tokens);
}

function elementsOf(tokens: Token[]): ReactNode {
  const outer: { token: Token; siblings: ReactNode[] }[] = [];
  let nodes: ReactNode[] = [];
  for (const token of tokens) {
    if (token.nesting === 1) {
      outer.push({ token, siblings: nodes });
      nodes = [];
      continue;
    }
    const opened = token.nesting === -1 ? outer.pop() : undefined;
    const node = opened ? containerOf(opened.token, nodes) : leafOf(token);
    nodes = opened?.siblings ?? nodes;
    nodes.push(<Fragment key={nodes.length}>{node}</Fragment>);
  }
  return nodes;
}

function containerOf(token: Token, children: ReactNode[]): ReactNode {
  const { type, tag, hidden } = token;
  if (type === 'link_open') {
    return (
      <>
        {children}
        {token.markup !== 'autolink' && <Address of={token.attrGet('href')} />}
      </>
    );
  }
  if (type === 'heading_open') return <h4 dir="auto">{children}</h4>;
  if (hidden || !ELEMENTS.has(tag)) return children;
  const start = token.attrGet('start') ?? undefined;
  return createElement(tag, { dir: BLOCKS.has(tag) ? 'auto' : undefined, start }, children);
}

function leafOf(token: Token): ReactNode {
  // An entity can stand for a control character.
  const text = <Marked text={printable(token.content)} />;
  switch (token.type) {
    case 'inline':
      return elementsOf(token.children ?? []);
    case 'softbreak':
    case 'hardbreak':
      return <br />;
    case 'hr':
      return <hr />;
    case 'code_inline':
      return <code dir="ltr">{text}</code>;
    case 'fence':
    case 'code_block':
      return <pre className="mono">{text}</pre>;
    case 'image':
      return (
        <span className="muted">
          [image: {text}]<Address of={token.attrGet('src')} />
        </span>
      );
    default:
      return text;
  }
}

function Address({ of }: { of: string | null }): ReactNode {
  return (
    <bdi className="muted">
      {' ('}
      <Marked text={of?.startsWith('data:') ? 'embedded data' : (of ?? '')} />)
    </bdi>
  );
}
