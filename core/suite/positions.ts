import { isMap, isNode, isPair, isScalar, isSeq, LineCounter, parseAllDocuments, visit } from 'yaml';
import type { KeyPath } from './document.ts';

/**
 * Where things stand in YAML or JSON text. The `yaml` package knows positions but parses several times slower than
 * js-yaml and `JSON.parse`, so only a file with something to report is parsed again here.
 */
export class Positions {
  readonly #text: string;
  readonly #lines = new LineCounter();
  readonly #documents;

  constructor(text: string) {
    this.#text = text;
    this.#documents = parseAllDocuments(text, { lineCounter: this.#lines, schema: 'failsafe', uniqueKeys: false });
  }

  /** The line of a key or an item, or else that of its nearest parent. */
  lineOf(documentIndex: number, path: KeyPath): number {
    let node: unknown = this.#documents[documentIndex]?.contents;
    let marker = node;
    for (const key of path) {
      const child = isMap(node)
        ? node.items.find((pair) => String(pair.key) === String(key))
        : isSeq(node) && node.items[Number(key)];
      if (!child) break;
      [marker, node] = isPair(child) ? [child.key, child.value] : [child, child];
    }
    return this.#lineOfNode(marker);
  }

  repeatedKey(): { line: number; key: string } | undefined {
    let found: { line: number; key: string } | undefined;
    for (const document of this.#documents) {
      visit(document, {
        Map: (_key, { items }) => {
          const seen = new Set<string>();
          const repeat = items.find(({ key }) => seen.size === seen.add(String(key)).size);
          if (repeat) found ??= { line: this.#lineOfNode(repeat.key), key: String(repeat.key) };
        },
      });
    }
    return found;
  }

  /** Comments that were probably meant as part of a value, as in `contains: #4711` and `input: Close ticket #12`. */
  commentsInValues(): { line: number; comment: string }[] {
    const found: { line: number; comment: string }[] = [];
    for (const document of this.#documents) {
      visit(document, (key, node) => {
        if (key === 'key' || !isScalar(node) || node.type !== 'PLAIN' || !node.range) return;
        if (/^([\d.]+|true|false)$/.test(String(node.value))) return;
        const pattern = node.value ? / (#[^\s#]\S*)/y : /[ \t]*(#[^\s#]\S*)/y;
        pattern.lastIndex = node.range[1];
        const comment = pattern.exec(this.#text)?.[1];
        if (comment) found.push({ line: this.#lines.linePos(node.range[1]).line, comment });
      });
    }
    return found;
  }

  #lineOfNode(node: unknown): number {
    return isNode(node) && node.range ? this.#lines.linePos(node.range[0]).line : 1;
  }
}
