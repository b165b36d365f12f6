import { counted } from '../wording.js';

/** The lines of the first items, and one that counts the rest. */
export function atMost<Item>(
  items: readonly Item[],
  most: number,
  noun: string,
  linesOf: (item: Item) => string[],
): string[] {
  const more = items.length - most;
  return [
    ...items.slice(0, most).flatMap(linesOf),
    ...(more > 0 ? [`  and ${counted(more, `more ${noun}`)} in the report`] : []),
  ];
}
