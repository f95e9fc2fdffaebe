const PIECE_BYTES = 64 * 1024;
const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_MAP, CLOSE_MAP] = Buffer.from('"\\,[]{}');
const BLANK = /^[ \t\r\n]*$/;
const OPENING = /^[ \t\r\n]*(?:("[^"\\]*(?:\\.[^"\\]*)*")[ \t\r\n]*:[ \t\r\n]*)?([[{])/;

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** Hears of a document as if it were the entries of a list that is already open. */
export interface PieceListener {
  /** A list or a map that is too large for one piece begins. It has a `key` if it lies in a map. */
  open(isList: boolean, key: string | undefined): void;
  /** The next entries of what is open, as the text of a list or a map. Only parsing it shows whether it is valid. */
  entries(json: string): void;
  close(): void;
}

/** Cuts a stream of JSON into pieces that `JSON.parse` can take one by one, so that its text is never held whole. */
export class JsonSplitter {
  readonly #listener: PieceListener;
  readonly #pieceBytes: number;
  /** For each list or map that is open, the byte that will close it. */
  readonly #closers = [CLOSE_LIST];
  #pending: Buffer = Buffer.alloc(0);
  /** It grows while a single string is longer than a piece. */
  #window: number;
  #after: 'opening' | 'comma' | 'closing' = 'opening';

  constructor(listener: PieceListener, pieceBytes = PIECE_BYTES) {
    this.#listener = listener;
    this.#pieceBytes = pieceBytes;
    this.#window = pieceBytes;
  }

  write(chunk: Buffer): void {
    this.#pending = Buffer.concat([this.#pending, chunk]);
    while (this.#pending.length >= this.#window) this.#step();
  }

  end(): void {
    this.write(Buffer.from(']'));
    while (this.#pending.length > 0 && this.#window < 2 * this.#pending.length + this.#pieceBytes + 1) this.#step();
    if (this.#closers.length > 0 || this.#pending.length > 0) throw new SyntaxError('The JSON is cut short');
  }

  #step(): void {
    const closer = this.#closers.at(-1);
    if (closer === undefined) throw new SyntaxError('The JSON goes on after its end');
    const isList = closer === CLOSE_LIST;
    const window = this.#pending.subarray(0, this.#window);
    const end = endOfEntries(window, this.#after === 'closing');
    if (end === undefined) {
      const [opening, key, bracket] = OPENING.exec(window.toString('latin1')) ?? [];
      if (!opening) {
        this.#window *= 2;
        return;
      }
      if (this.#after === 'closing' || isList !== (key === undefined)) throw new SyntaxError('An entry is misplaced');
      this.#listener.open(bracket === '[', key && JSON.parse(utf8.decode(Buffer.from(key, 'latin1'))));
      this.#closers.push(bracket === '[' ? CLOSE_LIST : CLOSE_MAP);
      this.#advance(opening.length, 'opening');
      return;
    }
    const text = utf8.decode(window.subarray(0, end));
    const closes = window[end] !== COMMA;
    const isBlank = BLANK.test(text);
    const isInPlace = this.#after === 'closing' ? isBlank : !isBlank || (closes && this.#after === 'opening');
    if (!isInPlace || (closes && window[end] !== closer)) throw new SyntaxError('A comma or a bracket is misplaced');
    if (!isBlank) this.#listener.entries(isList ? `[${text}]` : `{${text}}`);
    if (closes) this.#closers.pop();
    if (closes && this.#closers.length > 0) this.#listener.close();
    this.#advance(end + 1, closes ? 'closing' : 'comma');
  }

  #advance(bytes: number, after: 'opening' | 'comma' | 'closing'): void {
    this.#pending = this.#pending.subarray(bytes);
    this.#window = this.#pieceBytes;
    this.#after = after;
  }
}

/** The position of the bracket that ends these entries, or else of the last comma between them, or of the first. */
function endOfEntries(bytes: Buffer, wantsFirst: boolean): number | undefined {
  let depth = 0;
  let comma: number | undefined;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      for (at++; at < bytes.length && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
    } else if (byte === OPEN_LIST || byte === OPEN_MAP) {
      depth++;
    } else if (byte === CLOSE_LIST || byte === CLOSE_MAP) {
      if (--depth < 0) return at;
    } else if (byte === COMMA && depth === 0) {
      if (wantsFirst) return at;
      comma = at;
    }
  }
  return comma;
}
