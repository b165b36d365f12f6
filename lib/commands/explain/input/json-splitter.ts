import { MAX_DEPTH } from '../../../input/limits.js';
import { MAX_RECORD } from './limits.js';

export type Damage = 'cut' | 'too-large' | 'too-deep';

export interface RecordReader {
  /** An item of a list, or a document. A document comes after its items, and without them. */
  record(text: string): void;
  /** `start` is how the record began. */
  damaged(cause: Damage, start: string): void;
}

/** The keys under which Kubernetes and the clouds put their long lists. */
export const LIST_KEYS = ['items', 'events', 'records', 'entries', 'results', 'Records'];
const BEFORE_LIST = new RegExp(`["\\s{,](${LIST_KEYS.join('|')})"?\\s*:\\s*$`);
const KEPT_OF_DAMAGED = 4096;
const [QUOTE, BACKSLASH, BRACE, CLOSING_BRACE, BRACKET, CLOSING_BRACKET] = Buffer.from('"\\{}[]');

/** Cuts a stream of JSON or KYAML into records, so that a list of any length is parsed one item at a time. */
export class JsonSplitter {
  #depth = 0;
  /** The depth between the items of the list that is being split. Outside one, that between documents. */
  #listDepth = 0;
  #quoted = false;
  #escaped = false;
  #held = '';
  #beforeList = '';
  #damage?: Damage;

  constructor(private readonly reader: RecordReader) {}

  get isOpen(): boolean {
    return this.#depth > 0;
  }

  get isInRecord(): boolean {
    return this.#depth > this.#listDepth;
  }

  feed(text: string): void {
    let from = 0;
    for (let at = 0; at < text.length; at++) {
      if (this.#quoted) at = this.#endOfString(text, at);
      const code = text.charCodeAt(at);
      if (code === QUOTE) this.#quoted = !this.#quoted && this.isOpen;
      else if (code === BRACE || code === BRACKET) {
        if (!this.isInRecord) from = at;
        if (++this.#depth > MAX_DEPTH) this.#damage ??= 'too-deep';
        if (code === BRACKET && this.#listDepth === 0 && this.#depth <= 2) {
          const before = this.#held + text.slice(from, at);
          if (this.#depth === 1 || BEFORE_LIST.test(before.slice(-40)))
            [this.#beforeList, this.#held, this.#listDepth] = [`${before}[`, '', this.#depth];
        }
      } else if ((code === CLOSING_BRACE || code === CLOSING_BRACKET) && this.isOpen) {
        if (!this.isInRecord) [this.#held, this.#listDepth, from] = [this.#beforeList, 0, at];
        if (--this.#depth === this.#listDepth) this.#finish(text.slice(from, at + 1));
      }
    }
    if (this.isInRecord) this.#hold(text.slice(from));
  }

  /** A string goes on in the next line only in KYAML, after a backslash. */
  endLine(): void {
    if (this.#quoted && !this.#escaped) this.end();
    else if (this.isInRecord) this.feed('\n');
  }

  /** What is still open was cut. */
  end(): void {
    if (this.isOpen) this.reader.damaged(this.#damage ?? 'cut', this.#held.slice(0, KEPT_OF_DAMAGED));
    this.#depth = this.#listDepth = 0;
    this.#quoted = this.#escaped = false;
    [this.#held, this.#damage] = ['', undefined];
  }

  /** The place of the closing quote, or the end of the text. */
  #endOfString(text: string, from: number): number {
    let at = this.#escaped ? from + 1 : from;
    for (let code; at < text.length && (code = text.charCodeAt(at)) !== QUOTE;) at += code === BACKSLASH ? 2 : 1;
    this.#escaped = at > text.length;
    return at;
  }

  #hold(text: string): void {
    if (this.#damage && this.#held) return;
    this.#held += text;
    if (this.#held.length > MAX_RECORD) this.#damage ??= 'too-large';
  }

  #finish(rest: string): void {
    this.#hold(rest);
    const [text, damage] = [this.#held, this.#damage];
    [this.#held, this.#damage] = ['', undefined];
    if (damage) this.reader.damaged(damage, text.slice(0, KEPT_OF_DAMAGED));
    else this.reader.record(text);
  }
}
