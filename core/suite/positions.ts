import { EVENT_ID, type Event, getScalarValue, parseEvents, SCALAR_STYLE } from 'js-yaml';
import type { KeyPath } from './document.ts';

interface Node {
  offset: number;
  /** A scalar's text. */
  text?: string;
  isMap?: boolean;
  /** A list's items, or a map's keys and values in turn. */
  children: Node[];
}

/** From the end of one node to the colon or dash that an empty value follows. */
const TO_EMPTY_VALUE = /(?:[\s'"\]}]|#.*\n)*[:-]/y;

/** Where things stand in YAML or JSON text. Only a file with something to report is parsed again for this. */
export class Positions {
  readonly #text: string;
  readonly #documents: Node[] = [];
  readonly #lineStarts: number[];
  readonly #comments: { offset: number; comment: string }[] = [];
  #repeat: Node | undefined;

  constructor(text: string) {
    this.#text = text;
    this.#lineStarts = [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
    // JSON allows a tab wherever it allows a space, and YAML does not.
    this.#build(parseEvents(/^\s*[[{]/.test(text) ? text.replaceAll('\t', ' ') : text, {}));
  }

  /** The line of a key or an item, or else that of its nearest parent. */
  lineOf(documentIndex: number, path: KeyPath): number {
    let node = this.#documents[documentIndex]?.children[0];
    let marker = node;
    for (const key of path) {
      const { children = [], isMap } = node ?? {};
      const at = isMap ? children.findIndex(({ text }, index) => index % 2 === 0 && text === String(key)) : Number(key);
      if (!children[at]) break;
      [marker, node] = [children[at], children[isMap ? at + 1 : at]];
    }
    return this.#lineAt(marker?.offset ?? 0);
  }

  repeatedKey(): { line: number; key: string } | undefined {
    return this.#repeat && { line: this.#lineAt(this.#repeat.offset), key: String(this.#repeat.text) };
  }

  /** Comments that were probably meant as part of a value, as in `contains: #4711` and `input: Close ticket #12`. */
  commentsInValues(): { line: number; comment: string }[] {
    return this.#comments.map(({ offset, comment }) => ({ line: this.#lineAt(offset), comment }));
  }

  #build(events: Event[]): void {
    const open: Node[] = [];
    let end = 0;
    for (const event of events) {
      const parent = open.at(-1);
      const node: Node = { offset: end, children: [] };
      if (event.type === EVENT_ID.POP) {
        if (parent?.isMap) this.#findRepeat(parent);
        open.pop();
        continue;
      }
      if (event.type === EVENT_ID.SCALAR) {
        node.text = getScalarValue(this.#text, event);
        const isEmpty = event.valueStart < 0;
        end = isEmpty ? end + (this.#matchAt(TO_EMPTY_VALUE, end)?.[0].length ?? 0) : event.valueEnd;
        node.offset = isEmpty ? end : event.valueStart;
        if (event.style === SCALAR_STYLE.PLAIN) this.#findComment(node.text, end);
      } else if (event.type === EVENT_ID.ALIAS) {
        [node.offset, end] = [event.anchorStart, event.anchorEnd];
      } else {
        if (event.type !== EVENT_ID.DOCUMENT) end = event.start;
        open.push(Object.assign(node, { offset: end, isMap: event.type === EVENT_ID.MAPPING }));
      }
      (parent?.children ?? this.#documents).push(node);
    }
  }

  #findRepeat({ children }: Node): void {
    const seen = new Set<string | undefined>();
    this.#repeat ??= children.find(({ text }, index) => index % 2 === 0 && seen.size === seen.add(text).size);
  }

  #findComment(value: string, offset: number): void {
    if (/^([\d.]+|true|false)$/.test(value)) return;
    const comment = this.#matchAt(value ? / (#[^\s#]\S*)/y : /[ \t]+(#[^\s#]\S*)/y, offset)?.[1];
    if (comment) this.#comments.push({ offset, comment });
  }

  #matchAt(pattern: RegExp, offset: number): RegExpExecArray | null {
    pattern.lastIndex = offset;
    return pattern.exec(this.#text);
  }

  #lineAt(offset: number): number {
    let [low, high] = [0, this.#lineStarts.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#lineStarts[middle] ?? 0) <= offset) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
