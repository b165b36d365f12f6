const MIB = 1024 * 1024;

/** Of one file or of standard input. */
export const MAX_BYTES = 128 * MIB;
/** The text that aliases may stand for, in one file. */
export const MAX_ALIAS_BYTES = 16 * MIB;
export const MAX_DEPTH = 100;

export function inMib(bytes: number): string {
  return `${bytes / MIB} MiB`;
}
