/** What a login yields. Each part is a secret. */
export interface Login {
  token?: string;
  cert?: string;
  key?: string;
  /** By the wall clock, in milliseconds. */
  expiresAt?: number;
}

/** Logs in anew. Its errors must not quote a credential. */
export type LogIn = (signal: AbortSignal) => Promise<Login>;
