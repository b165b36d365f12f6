/** A request that failed. `status` is 0 if no answer came. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  /** An earlier try of the same request got no clear answer, and may have taken effect. */
  repeated = false;

  constructor(
    message: string,
    readonly status: number,
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }

  /** Whether the write may have happened all the same. */
  get unclear(): boolean {
    return this.status === 0 || this.status >= 500;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** For `.catch`: these answers are as good as success. */
export function ignoring(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasStatus(error, ...statuses)) throw error;
    return undefined;
  };
}
