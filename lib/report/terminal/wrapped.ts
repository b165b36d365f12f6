import { createRequire } from 'node:module';
import type WrapAnsi from 'wrap-ansi';

const COLUMNS = 120;

/** Breaks a text between its words, for a margin of this width. The variable COLUMNS sets the width of a line. */
export function wrapped(text: string, margin: number): string[] {
  const room = Math.max(40, (Number(process.env.COLUMNS) || COLUMNS) - margin);
  if (text.length <= room) return [text];
  // Loaded only here: it takes as long to load as a short command takes to run.
  const { default: wrapAnsi } = createRequire(import.meta.url)('wrap-ansi') as { default: typeof WrapAnsi };
  return wrapAnsi(text, room).split('\n');
}

/** A line whose rest, if it is too long, is indented further than its start. */
export function hanging(line: string, indent = 0): string {
  const [start, further] = [' '.repeat(indent), ' '.repeat(indent + 4)];
  return start + (wrapped(line, indent).length > 1 ? wrapped(line, further.length).join(`\n${further}`) : line);
}
