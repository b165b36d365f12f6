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
    return this.status === 0 || (this.status >= 500 && !downWebhookIn(this.message));
  }
}

/** The credentials could not be had, so the request was not sent. The next request logs in again. */
export class LoginError extends ApiError {
  constructor(cause: string) {
    super(`cannot get the kubeconfig's credentials: ${cause.trim().replace(/\.$/, '')}`, 401, 500);
  }
}

/** The name of the webhook, if this is the API server's refusal of a request because that webhook has no ready pod. */
export function downWebhookIn(message: string): string | undefined {
  return /failed calling webhook "([^"]+)".*no endpoints available for service/.exec(message)?.[1];
}

export function isDeniedByWebhook(error: unknown): boolean {
  return error instanceof ApiError && /^admission webhook "[^"]+" denied the request/.test(error.message);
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
