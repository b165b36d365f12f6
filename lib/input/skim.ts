import { type Budget, MAX_DEPTH, MAX_LINES, TOO_DEEP } from './limits.js';

const LINE_END = /[\r\n]|$/g;
const INDENT = /[ \t]*/y;
const PROPERTY_END = /[\s,[\]{}]|$/g;
/** Where unquoted text ends, outside brackets and inside them. */
const PLAIN_END = /:(?![^ \t\r\n])|[ \t]#|[\r\n]|$/g;
const FLOW_PLAIN_END = /:(?![^ \t\r\n,[\]{}])|[ \t]#|[\r\n,[\]{}]|$/g;
const QUOTE_OR_ESCAPE = /["\\]|$/g;
const APOSTROPHE = /'|$/g;

type Refuse = (offset: number, message: string) => never;

/**
 * Refuses text that has too many lines or values, or is nested too deeply, before the parser spends seconds and
 * gigabytes on it. It counts punctuation and keeps nothing. Odd YAML can make it count too few, so the tracker holds
 * the same limits while it parses.
 */
export function skim(text: string, budget: Budget, refuse: Refuse): void {
  const lineEnd = /\r\n?|\n/g;
  for (let lines = 0; lineEnd.test(text);)
    if (++lines > MAX_LINES)
      refuse(lineEnd.lastIndex - 1, `more than the limit of ${MAX_LINES / 1e6} million lines. Split the file`);
  new Skimmer(text, budget, refuse).run();
}

class Skimmer {
  #at = 0;
  #lineStart = 0;
  /** Where the last scalar began, which is a key if a colon follows. */
  #scalarStart = 0;
  #values = 0;
  #brackets = 0;
  /** The columns of the keys and dashes that enclose this place. */
  readonly #columns: number[] = [];

  constructor(
    private readonly text: string,
    private readonly budget: Budget,
    private readonly refuse: Refuse,
  ) {}

  run(): void {
    const { text, budget } = this;
    while (this.#at < text.length) {
      const start = this.#at;
      this.#readToken(text.charAt(start));
      if (this.#values > budget.values) this.refuse(start, budget.exceeded('values'));
      if (this.#brackets + this.#columns.length > MAX_DEPTH + 1) this.refuse(start, TOO_DEEP);
    }
  }

  #readToken(character: string): void {
    const start = this.#at++;
    switch (character) {
      case '\r':
      case '\n':
      case '\uFEFF':
        this.#lineStart = this.#at;
        return;
      case ' ':
      case '\t':
        this.#at = this.#afterIndent(start);
        return;
      case '#':
        this.#skipTo(LINE_END);
        return;
      case '&':
      case '!':
        this.#skipTo(PROPERTY_END);
        return;
      case '[':
      case '{':
        this.#brackets++;
        this.#values++;
        return;
      case ']':
      case '}':
        this.#brackets = Math.max(0, this.#brackets - 1);
        return;
      case ',':
        this.#values++;
        return;
      case '"':
      case "'":
        this.#scalarStart = start;
        this.#skipQuoted(character);
        return;
    }
    const blankFollows = ' \t\r\n'.includes(this.text.charAt(this.#at));
    if (this.#brackets > 0) {
      // The comma or the bracket before a key has counted for it.
      if (character === ':') this.#values++;
      else this.#skipTo(FLOW_PLAIN_END);
    } else if (character === ':' && blankFollows) this.#enter(Math.max(this.#scalarStart, this.#lineStart), 2);
    else if ((character === '-' || character === '?') && blankFollows) this.#enter(start, 1);
    else if (start === this.#lineStart && this.text.startsWith('---', start)) {
      this.#enter(start, 1);
      this.#at = start + 3;
    } else this.#skipUnquoted(start);
  }

  #enter(offset: number, values: number): void {
    const column = offset - this.#lineStart;
    while ((this.#columns.at(-1) ?? -1) >= column) this.#columns.pop();
    this.#columns.push(column);
    this.#values += values;
  }

  #skipQuoted(quote: string): void {
    this.#skipTo(quote === '"' ? QUOTE_OR_ESCAPE : APOSTROPHE);
    while (this.text[this.#at] === '\\') {
      this.#at += 2;
      this.#skipTo(QUOTE_OR_ESCAPE);
    }
    this.#at++;
  }

  /** A key, or a value with all the lines that continue it, as after `|`. */
  #skipUnquoted(start: number): void {
    const { text } = this;
    this.#scalarStart = start;
    this.#skipTo(PLAIN_END);
    if (text[this.#at] === ':') return;
    for (const parent = this.#columns.at(-1) ?? 0; this.#at < text.length;) {
      this.#skipTo(LINE_END);
      const content = this.#afterIndent(this.#at + 1);
      if (content - this.#at - 1 <= parent && !'\r\n'.includes(text.charAt(content))) return;
      this.#at = content;
    }
  }

  #afterIndent(from: number): number {
    INDENT.lastIndex = from;
    return INDENT.test(this.text) ? INDENT.lastIndex : from;
  }

  #skipTo(pattern: RegExp): void {
    pattern.lastIndex = this.#at;
    this.#at = pattern.exec(this.text)?.index ?? this.text.length;
  }
}
