import { closest, distance } from 'fastest-levenshtein';

/** The choice that `typed` is most likely a slip for, if any is near. */
export function nearest(typed: string, choices: readonly string[]): string | undefined {
  if (choices.length === 0 || typed.length > 200) return undefined;
  const best = choices.find((choice) => choice.toLowerCase() === typed.toLowerCase()) ?? closest(typed, choices);
  return distance(typed.toLowerCase(), best.toLowerCase()) <= Math.max(2, best.length / 4) ? best : undefined;
}

/** A sentence to append to an error, with its leading space, or nothing. */
export function didYouMean(typed: string, choices: readonly string[]): string {
  const best = nearest(typed, choices);
  return best === undefined ? '' : ` Did you mean "${best}"?`;
}
