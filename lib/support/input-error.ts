/** A wrong call, bad input or a missing tool. The message names the cause and the way out, so no stack is shown. */
export class InputError extends Error {
  override readonly name = 'InputError';
}

/** A script can throw anything, even a value that cannot be turned into text. */
export function messageOf(error: unknown): string {
  try {
    return String(error instanceof Error ? (error.message as unknown) : error);
  } catch {
    return 'a value that is not an Error was thrown';
  }
}

/** For a file of a run's output folder. */
export function cannotWrite(path: string, error: unknown): InputError {
  return new InputError(`Cannot write ${path}: ${messageOf(error)}. Make room, or choose another folder with --out.`);
}
