/** A wrong call, bad input or a missing tool. The message names the cause and the way out, so no stack is shown. */
export class InputError extends Error {
  override readonly name = 'InputError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
