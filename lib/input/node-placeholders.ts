import { isObject } from './json.js';

/** Only a number counts: a chart's own settings may hold such text as `${node.name}`. */
const PLACEHOLDER = /\$\{node\.(\d+)\}/g;

/** The numbers of the nodes that a value names as `${node.1}`, in its keys or its text. */
export function nodeNumbersIn(value: unknown): number[] {
  const found = JSON.stringify([value]).matchAll(PLACEHOLDER);
  return [...new Set([...found].map(([, number]) => Number(number)))];
}

/** A copy with the names of those nodes. A value that names none is given back as it is. */
export function withNodeNames<T>(value: T, nameOf: (number: number) => string): T {
  const fill = (part: unknown): unknown => {
    if (typeof part === 'string') return part.replace(PLACEHOLDER, (_, number) => nameOf(Number(number)));
    if (Array.isArray(part)) return part.map(fill);
    return isObject(part) ? Object.fromEntries(Object.entries(part).map(fill) as [string, unknown][]) : part;
  };
  return nodeNumbersIn(value).length > 0 ? (fill(value) as T) : value;
}
