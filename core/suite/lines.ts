import { EVENT_ID, type Event, getScalarValue, parseEvents } from 'js-yaml';
import type { KeyPath } from './document.ts';

interface LineTree {
  line: number;
  children: Map<string, LineTree>;
}

/**
 * Gives the line of a key in YAML or JSON text, or that of its nearest parent. A path starts with the document's
 * number. The text is parsed for this only once a line is asked for, so that clean files never pay for it.
 */
export function lineFinder(text: string): (path: KeyPath) => number {
  let root: LineTree | undefined;
  return (path) => {
    root ??= lineTreeOf(text);
    let node = root;
    for (const key of path) {
      const child = node.children.get(String(key));
      if (!child) break;
      node = child;
    }
    return node.line;
  };
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}

function lineTreeOf(text: string): LineTree {
  const events = eventsOf(text);
  let next = 0;
  let line = 1;
  let counted = 0;

  function readNode(): LineTree {
    const event = events[next++];
    for (const offset = offsetOf(event); counted < offset; counted++) if (text[counted] === '\n') line++;
    const node: LineTree = { line, children: new Map() };
    if (event?.type !== EVENT_ID.MAPPING && event?.type !== EVENT_ID.SEQUENCE) return node;
    for (let first = events[next]; first && first.type !== EVENT_ID.POP; first = events[next]) {
      const item = readNode();
      if (event.type === EVENT_ID.SEQUENCE) node.children.set(String(node.children.size), item);
      else {
        const key = first.type === EVENT_ID.SCALAR ? getScalarValue(text, first) : '';
        node.children.set(key, { line: item.line, children: readNode().children });
      }
    }
    next++;
    return node;
  }

  const root: LineTree = { line, children: new Map() };
  while (events[next++]?.type === EVENT_ID.DOCUMENT) {
    root.children.set(String(root.children.size), readNode());
    next++;
  }
  return root;
}

/** A little JSON is not YAML. Its errors are placed at the first line. */
function eventsOf(text: string): Event[] {
  try {
    return parseEvents(text, {});
  } catch {
    return [];
  }
}

function offsetOf(event: Event | undefined): number {
  if (event?.type === EVENT_ID.SCALAR) return event.valueStart;
  if (event?.type === EVENT_ID.ALIAS) return event.anchorStart;
  return event && 'start' in event ? event.start : 0;
}
