import type picocolors from 'picocolors';
import type { Verdict } from '../../model/verdict.js';

export type Colours = ReturnType<typeof picocolors.createColors>;

export function paint(verdict: Verdict, text: string, colours: Colours): string {
  if (verdict === 'pass') return colours.green(text);
  if (verdict === 'skipped') return colours.dim(text);
  if (verdict === 'inconclusive') return colours.cyan(text);
  return colours.bold(verdict === 'known' ? colours.yellow(text) : colours.red(text));
}
