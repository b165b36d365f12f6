const MIB = 1024 * 1024;

/** Of one file or of standard input. */
export const MAX_BYTES = 128 * MIB;
/** The text that aliases may stand for, in one file. */
export const MAX_ALIAS_BYTES = 16 * MIB;
/** Keys and values in one file. Memory goes by these, and dense text has many more of them than a dump has. */
export const MAX_VALUES = 10_000_000;
export const MAX_DEPTH = 100;

export function inMib(bytes: number): string {
  return `${bytes / MIB} MiB`;
}
