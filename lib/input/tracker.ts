import { unmarked } from './empty-items.js';
import { isObject, type JsonObject } from './json.js';
import { type Budget, MAX_DEPTH, TOO_DEEP } from './limits.js';
import { describeOddSpace, ODD_SPACE, ODD_SPACE_AS_SYNTAX } from './odd-spaces.js';
import { startOf, type Entries, type Place } from './places.js';
import { OCTAL } from './scalars.js';

/** What js-yaml shows its listener. */
export interface ParserState {
  input: string;
  position: number;
  depth: number;
  kind: string | null;
  anchor: string | null;
  result: unknown;
}

export interface Parsed {
  value: unknown;
  place: Place;
  end: number;
  /** Its length with aliases written out. */
  bytes: number;
  height: number;
}

export interface Diagnostics {
  /** Shared by the documents of a file. */
  budget: Budget;
  warn(offset: number, message: string): void;
  /** A key that its mapping already has. */
  repeat(offset: number): void;
  refuse(offset: number, message: string): never;
}

export const TEMPLATE = 'this is a template that was not rendered. Pipe in the output of "helm template"';

const BLANK = /(?:[ \t\r\n]+|#.*)/y;
const COLON = /[ \t]*:/y;
/** File modes are meant to be octal. */
const MODE = /mode$/i;

/**
 * Follows js-yaml through one piece of text, for what it does not give: where each value is, duplicate keys, the
 * cost of aliases, and merge keys in kubectl's order.
 *
 * js-yaml 5 has events for this, but it refuses text that kubectl reads, such as a bracket that is closed under its
 * key. It also keeps the events of a whole document, which take more memory than all of this.
 */
export class Tracker {
  readonly documents: Parsed[] = [];
  usedAliases = false;
  private readonly open: { from: number; children: Parsed[] }[] = [];
  private readonly anchored = new Map<unknown, Parsed>();

  constructor(private readonly diagnostics: Diagnostics) {}

  readonly listener = (event: 'open' | 'close', state: ParserState): void => {
    if (event === 'open') {
      this.open[state.depth] = { from: state.position, children: [] };
      return;
    }
    if (typeof state.result === 'string') state.result = unmarked(state.result);
    const { from = 0, children = [] } = this.open[state.depth] ?? {};
    // The parser first tries a value as a key, and so reports it twice, one inside the other.
    const [first] = children;
    const parsed = children.length === 1 && first && first.value === state.result ? first : undefined;
    const closed = parsed ?? this.close(state, from, children);
    if (state.anchor !== null) this.anchored.set(closed.value, closed);
    (this.open[state.depth - 1]?.children ?? this.documents).push(closed);
  };

  private close({ input, position: end, kind, result: value }: ParserState, from: number, children: Parsed[]): Parsed {
    let at = from;
    for (BLANK.lastIndex = at; at < end && BLANK.test(input);) at = BLANK.lastIndex;
    if (at >= end) at = from;
    const { budget } = this.diagnostics;
    if (--budget.values < 0) this.diagnostics.refuse(at, budget.exceeded('values'));

    const parsed: Parsed = {
      value,
      place: at,
      end,
      bytes: typeof value === 'string' ? value.length + 2 : 4,
      height: 0,
    };
    if (kind === null && input[at] === '*') return this.alias(parsed, at);
    if (typeof value === 'string' && ODD_SPACE_AS_SYNTAX.test(value)) this.refuseOddSpace(input, at, end);
    if (typeof value !== 'object' || value === null) return parsed;

    for (const child of children) {
      parsed.bytes += child.bytes;
      parsed.height = Math.max(parsed.height, child.height + 1);
    }
    if (parsed.height > MAX_DEPTH) this.diagnostics.refuse(at, TOO_DEEP);
    const entries = isObject(value) ? this.pairs(input, value, children) : items(value as unknown[], children);
    parsed.place = { at, entries };
    return parsed;
  }

  /** In quotes, or in a block of text, it is meant. */
  private refuseOddSpace(input: string, at: number, end: number): void {
    const found = /["'|>!&]/.test(input.charAt(at)) ? null : ODD_SPACE.exec(input.slice(at, end));
    if (found) this.diagnostics.refuse(at + found.index, describeOddSpace(found[0]));
  }

  private alias(parsed: Parsed, at: number): Parsed {
    const target = typeof parsed.value === 'object' && parsed.value ? this.anchored.get(parsed.value) : parsed;
    if (!target) this.diagnostics.refuse(at, 'this alias refers to a value that contains it. Write the value out');
    const { budget } = this.diagnostics;
    if ((budget.aliasBytes -= target.bytes) < 0) this.diagnostics.refuse(at, budget.exceeded('aliasBytes'));
    this.usedAliases = true;
    const { place } = target;
    return { ...target, end: parsed.end, place: typeof place === 'number' ? at : { at, entries: place.entries } };
  }

  private pairs(input: string, mapping: JsonObject, children: Parsed[]): Entries {
    const pairs: [key: Parsed, value: Parsed][] = [];
    for (let index = 0; index < children.length; index++) {
      const [key, value] = [children[index], children[index + 1]];
      COLON.lastIndex = key?.end ?? 0;
      if (!key || !value || !COLON.test(input)) continue;
      pairs.push([key, value]);
      index++;
    }
    // To a parser, {{ name }} is a mapping whose key is a mapping.
    if (Object.hasOwn(mapping, '[object Object]')) this.diagnostics.refuse(startOf(children[0]?.place ?? 0), TEMPLATE);

    const entries: Entries = [];
    const seen = pairs.length > Object.keys(mapping).length ? new Set<string>() : undefined;
    for (const [key, { value, place, end }] of pairs) {
      const [name, keyAt] = [String(key.value), startOf(key.place)];
      if (ODD_SPACE.test(name)) this.refuseOddSpace(input, keyAt, key.end);
      if (name === '<<') for (const entry of mergedEntries(value, place)) entries.push(entry);
      else entries.push(name, keyAt, place);
      if (seen?.has(name) && name !== '<<') {
        this.diagnostics.warn(keyAt, duplicate(name));
        this.diagnostics.repeat(keyAt);
      }
      seen?.add(name);

      const typed = typeof value === 'number' && Math.abs(value) > 7 ? input.slice(startOf(place), end).trim() : '';
      if (typed && OCTAL.test(typed) && !MODE.test(name)) {
        this.diagnostics.warn(startOf(place), `${typed} is octal, and means ${String(value)}. Drop the leading zero`);
      }
    }
    if (Object.hasOwn(mapping, '<<')) this.merge(mapping, pairs);
    return entries.slice();
  }

  /** The standard lets a mapping's own keys win. kubectl lets `<<` overwrite those that stand before it. */
  private merge(mapping: JsonObject, pairs: [Parsed, Parsed][]): void {
    Reflect.deleteProperty(mapping, '<<');
    for (const [key, { value, place }] of pairs) {
      const sources = key.value === '<<' ? [value].flat().reverse() : [{ [String(key.value)]: value }];
      for (const source of sources) {
        if (!isObject(source)) this.diagnostics.refuse(startOf(place), '"<<" takes mappings. Give it an alias of one');
        // Not an assignment, which would give the key __proto__ a meaning.
        Object.defineProperties(mapping, Object.getOwnPropertyDescriptors(source));
      }
    }
  }
}

function mergedEntries(value: unknown, place: Place): Entries {
  if (typeof place === 'number') return [];
  if (!Array.isArray(value)) return place.entries;
  return place.entries.toReversed().flatMap((item) => (typeof item === 'object' ? item.entries : []));
}

/** Matched from the end: an empty item is not reported, and a list with an anchor follows an abandoned attempt. */
function items(list: unknown[], children: Parsed[]): Entries {
  const entries: Entries = [];
  for (let index = list.length - 1, last = children.length - 1; index >= 0; index--) {
    const child = children[last];
    if (!child || child.value !== list[index]) continue;
    entries.push(child.place, startOf(child.place), String(index));
    last--;
  }
  return entries.toReversed();
}

function duplicate(key: string): string {
  const topLevel = ['apiVersion', 'kind', 'metadata', 'spec'].includes(key);
  const guess = topLevel
    ? 'If a new object starts here, put "---" before it'
    : 'If a new item starts here, give it a "-"';
  return `${JSON.stringify(key.slice(0, 100))} is given twice, and only the last counts. ${guess}`;
}
