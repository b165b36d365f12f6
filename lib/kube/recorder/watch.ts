import { createInterface } from 'node:readline';
import { ApiError, hasStatus } from '../client/api-error.js';
import { type Api, type Query, withQuery } from '../client/api.js';
import { now, sleep } from '../../support/clock.js';

export interface Follower<T> {
  /** The watch ends quietly if the server forbids it from the start, or does not serve its kind. */
  isOptional?: true;
  metadataOnly?: boolean;
  hasOwnConnection?: boolean;
  onChange: (object: T, gone: boolean) => void;
  /** Changes from `from` until now are about to arrive late. */
  onResumed: (from: number) => void;
  /** The server has forgotten the changes since `from`. Look again, and answer with the version to go on from. */
  onExpired: (from: number) => Promise<string>;
}

interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK' | 'ERROR';
  object: T & { metadata: { resourceVersion: string }; code?: number };
}

const WATCH_SECONDS = 300;
const METADATA_ONLY = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1, application/json';

/**
 * Follows a collection from a list's version, and resumes from the last version seen: the server may hang up at any
 * time, and a watch restarted from "now" would report the evictions that it missed as lost.
 */
export class Watch<T> {
  /** Since when it has been disconnected. */
  downSince?: number = now();
  /** When the server last sent anything. */
  heardAt = now();
  isForbidden = false;
  #hangUp?: () => void;
  #wasAccepted = false;

  constructor(
    private readonly api: Api,
    private readonly path: string,
    private resourceVersion: string,
    private readonly follower: Follower<T>,
    private readonly selectors: Query = {},
  ) {}

  /** Asks for a while, on another connection, for the changes that this watch has not had yet. */
  async askAgain(onChange: Follower<T>['onChange'], ms: number): Promise<void> {
    const stop = new AbortController();
    const follower: Follower<T> = {
      onChange,
      onResumed: () => undefined,
      onExpired: () => sleep(ms).then(() => this.resourceVersion),
    };
    const second = new Watch(this.api, this.path, this.resourceVersion, follower, this.selectors);
    second.run(stop.signal).catch(() => undefined);
    await sleep(ms);
    stop.abort();
  }

  /** For when a change made by `at` has not shown: a connection can go dead without closing. */
  reconnectIfQuietSince(at: number): void {
    if (this.heardAt >= at) return;
    this.downSince ??= this.heardAt;
    this.#hangUp?.();
  }

  /** Ends with the signal, and rejects if the follower throws. */
  async run(signal: AbortSignal): Promise<void> {
    signal.addEventListener('abort', () => this.#hangUp?.());
    for (let failures = 0, expired = false; !signal.aborted;) {
      const [version, since] = [this.resourceVersion, this.downSince ?? now()];
      let retryAfterMs = 0;
      try {
        if (expired) this.resourceVersion = await this.follower.onExpired(since);
        expired = (await this.#follow(signal)) === 'expired';
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        this.isForbidden = !this.#wasAccepted && hasStatus(error, 403);
        if (this.follower.isOptional && (this.isForbidden || hasStatus(error, 404, 405))) return;
        retryAfterMs = error.retryAfterMs;
        expired ||= hasStatus(error, 410);
      }
      this.downSince ??= expired && version === this.resourceVersion ? since : now();
      failures = version === this.resourceVersion && now() - since < WATCH_SECONDS * 500 ? failures + 1 : 0;
      await sleep(Math.max(retryAfterMs, Math.min(250, 10 * failures ** 2)), signal).catch(() => undefined);
    }
  }

  async #follow(signal: AbortSignal): Promise<'ended' | 'expired'> {
    const query = {
      ...this.selectors,
      watch: 'true',
      allowWatchBookmarks: 'true',
      resourceVersion: this.resourceVersion,
      timeoutSeconds: `${WATCH_SECONDS}`,
    };
    const response = await this.api.transport.open({
      method: 'GET',
      path: withQuery(this.path, query),
      accept: this.follower.metadataOnly ? METADATA_ONLY : undefined,
      hasOwnConnection: this.follower.hasOwnConnection,
      timeoutMs: (WATCH_SECONDS + 15) * 1000,
    });
    this.#wasAccepted = true;
    this.#hangUp = () => response.destroy();
    if (signal.aborted) response.destroy();
    const since = this.downSince;
    [this.downSince, this.heardAt] = [undefined, now()];
    if (since !== undefined) this.follower.onResumed(since);

    return new Promise((resolve, reject: (error: unknown) => void) => {
      response.on('close', () => resolve('ended'));
      const lines = createInterface({ input: response }).on('error', () => undefined);
      lines.on('line', (line) => {
        try {
          const event = parse<T>(line);
          if (event && event.type !== 'ERROR') {
            this.#deliver(event);
            return;
          }
          resolve(event?.object.code === 410 ? 'expired' : 'ended');
        } catch (error) {
          reject(error);
        }
        lines.removeAllListeners('line');
        response.destroy();
      });
    });
  }

  #deliver({ type, object }: WatchEvent<T>): void {
    [this.resourceVersion, this.heardAt] = [object.metadata.resourceVersion, now()];
    if (type !== 'BOOKMARK') this.follower.onChange(object, type === 'DELETED');
  }
}

/** A cut connection can leave half a line. */
function parse<T>(line: string): WatchEvent<T> | undefined {
  try {
    return JSON.parse(line) as WatchEvent<T>;
  } catch {
    return undefined;
  }
}
