import type { Path } from './json.js';

/** Where a value is in the text: the offset of a scalar, or of a collection and its entries. */
export type Place = number | { at: number; entries: Entries };

/** Key, offset of the key, place of the value, and so on. Flat, because a dump has millions of them. */
export type Entries = (string | Place)[];

export interface Position {
  line: number;
  column: number;
}

export function startOf(place: Place): number {
  return typeof place === 'number' ? place : place.at;
}

/** The offset of what `path` names, or of its nearest ancestor that exists. */
export function offsetOf(root: Place, path: Path, part: 'key' | 'value'): number {
  let [place, keyAt] = [root, startOf(root)];
  for (const step of path) {
    if (typeof place === 'number') return place;
    const [{ entries }, key] = [place, String(step)];
    // An item of a list is found at once; of duplicate keys, the last counts.
    const index = typeof step === 'number' && entries[step * 3] === key ? step * 3 : entries.lastIndexOf(key);
    if (index < 0) return place.at;
    [keyAt, place] = [entries[index + 1] as number, entries[index + 2] as Place];
  }
  return part === 'key' ? keyAt : startOf(place);
}

/** Turns offsets into lines and columns, without keeping the text. */
export function positionsIn(text: string): (offset: number) => Position {
  const starts = [0];
  for (const lineEnd = /\r\n?|\n/g; lineEnd.test(text);) starts.push(lineEnd.lastIndex);
  return (offset) => {
    let [low, high] = [0, starts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle;
    }
    return { line: low + 1, column: offset - (starts[low] ?? 0) + 1 };
  };
}
