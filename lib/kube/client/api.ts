import pRetry from 'p-retry';
import { InputError } from '../../support/input-error.js';
import { ApiError, hasStatus, ignoring, LoginError } from './api-error.js';
import { now, sleep, unlessAborted } from '../../support/clock.js';
import { following } from '../../support/signals.js';
import { Credentials, type KubeconfigChoice } from './credentials.js';
import { maskedMessage } from '../../support/masking.js';
import { noteSentValues } from './sent-values.js';
import { Link } from './link.js';
import { Transport } from './transport.js';

export { ApiError } from './api-error.js';

export interface RequestSettings {
  body?: unknown;
  contentType?: string;
  query?: Query;
  /** Stops further tries. A try that is on the wire is seen through, so that no write lands behind its undo. */
  signal?: AbortSignal;
  onWarning?: (warning: string) => void;
  /** How long to keep trying a server that is busy or away. */
  patienceMs?: number;
  /** How long one try may take, if not the usual time. */
  timeoutMs?: number;
  /** It is slow by its size, or nothing waits for it, so its time is no sign of a stall. */
  untimed?: boolean;
}

export type Query = Record<string, string | undefined>;

export interface Listing<T> {
  items: T[];
  resourceVersion: string;
}

/** Long enough for an API server to restart. */
const PATIENCE_MS = 60_000;
/** A server that has just started refuses everyone until it has loaded its roles. */
const WARM_UP_MS = 10_000;
/** A connection that is idle for longer is not used again. A far one is kept longer, as a new one costs more. */
const IDLE = { ms: 3000, roundTrips: 30 };

export function withQuery(path: string, query: Query = {}): string {
  const pairs = Object.entries(query).filter((pair): pair is [string, string] => pair[1] !== undefined);
  return pairs.length > 0 ? `${path}?${new URLSearchParams(pairs).toString()}` : path;
}

/** The API server, with the retries that a busy or restarting one needs. */
export class Api {
  /** Told how long each request took, retries included, less what the round trip explains. */
  onTimed?: (from: number, to: number) => void;
  /** The server's own spelling of its version, less the `v`. */
  version = '';
  readonly transport: Transport;
  readonly link = new Link();
  #lastUnansweredAt = -Infinity;
  readonly #hurry = new AbortController();

  private constructor(private readonly credentials: Credentials) {
    this.transport = new Transport(credentials);
  }

  /** The signal ends a login that is waiting for the user. */
  static async connect(choice: KubeconfigChoice, signal: AbortSignal = new AbortController().signal): Promise<Api> {
    const api = new Api(await Credentials.load(choice));
    try {
      const { gitVersion } = await unlessAborted(
        api.get<{ gitVersion: string }>('/version', { patienceMs: 3000 }),
        signal,
      );
      api.version = gitVersion.replace(/^v/, '');
      return api;
    } catch (error) {
      api.close();
      if (!(error instanceof ApiError)) throw error;
      const advice = error.unclear ? 'Check that the cluster is up, and' : 'Log in again, or check';
      throw new InputError(
        `Cannot use the cluster at ${api.server}: ${error.message}. ${advice} that ${choice.kubeconfig} is the right file.`,
      );
    }
  }

  /** For a server that may be across a network. */
  async measureLink(): Promise<void> {
    await this.link.measure(() => this.get('/version'));
    this.transport.closeIdleConnectionsAfter(() => IDLE.ms + IDLE.roundTrips * this.link.roundTripMs);
  }

  get server(): string {
    return this.credentials.server.origin;
  }

  get namespace(): string {
    return this.credentials.namespace;
  }

  async request<T>(method: string, path: string, settings: RequestSettings = {}): Promise<T> {
    const { signal, patienceMs = PATIENCE_MS } = settings;
    const began = now();
    let [repeated, connected] = [false, false];
    const onConnect = () => void (connected = true);
    if (settings.body !== undefined) noteSentValues(path, settings.body);
    try {
      // p-retry does not get the signal: it would throw away the reply to a write that has taken effect.
      return await pRetry(() => this.#tryOnce<T>(method, path, settings, onConnect), {
        retries: Infinity,
        minTimeout: 20,
        maxTimeout: 1000,
        maxRetryTime: patienceMs,
        onFailedAttempt: ({ error, attemptNumber }) => {
          if (!(error instanceof ApiError)) return;
          error.message = maskedMessage(error.message);
          error.repeated = repeated;
          repeated ||= error.unclear;
          if (error.status === 0 && attemptNumber > 2) this.#lastUnansweredAt = now();
        },
        shouldRetry: async ({ error, attemptNumber }) => {
          if (!(error instanceof ApiError) || !this.#isPassing(error, attemptNumber)) return false;
          await this.#waitAsTold(error, signal);
          return !this.transport.closed.aborted && !signal?.aborted;
        },
      });
    } catch (error) {
      throw error instanceof SyntaxError ? new ApiError(`${this.server} did not answer ${path} in JSON`, 502) : error;
    } finally {
      if (!settings.untimed) this.onTimed?.(began + this.link.travelMs(connected), now());
    }
  }

  async #tryOnce<T>(method: string, path: string, settings: RequestSettings, onConnect: () => void): Promise<T> {
    const { body, contentType, query, onWarning, patienceMs = PATIENCE_MS } = settings;
    const timeoutMs = this.#hurry.signal.aborted
      ? 3000
      : (settings.timeoutMs ?? Math.min(patienceMs + 5000, method === 'GET' ? 30_000 : 10_000));
    const [began, call] = [now(), { method, path: withQuery(path, query), body, contentType, timeoutMs, onConnect }];
    const reply = await this.transport.exchange(call);
    this.link.answeredIn(now() - began);
    for (const warning of reply.warnings) onWarning?.(maskedMessage(warning));
    return JSON.parse(reply.body) as T;
  }

  /** Once time is short, restoring the nodes matters more than the server's wish for a pause. */
  async #waitAsTold({ retryAfterMs }: ApiError, signal = this.transport.closed): Promise<void> {
    const cutShort = following(signal, this.transport.closed, this.#hurry.signal);
    await sleep(retryAfterMs, cutShort.signal).catch(() => undefined);
    cutShort.abort();
  }

  #isPassing(error: ApiError, tries: number): boolean {
    const { status } = error;
    // A first login that fails is not repeated: the user may have declined it.
    if (error instanceof LoginError) return this.version !== '' && tries < 5;
    if (status === 401 || status === 403) return now() - this.#lastUnansweredAt < WARM_UP_MS;
    return status === 500 ? tries < 5 : status === 0 || status === 429 || status > 501;
  }

  get<T>(path: string, settings?: RequestSettings): Promise<T> {
    return this.request('GET', path, settings);
  }

  async list<T>(path: string, query: Query = {}, settings?: RequestSettings): Promise<Listing<T>> {
    const items: T[] = [];
    for (let next: string | undefined; ;) {
      const page = await this.get<{ items: T[] | null; metadata: { resourceVersion: string; continue?: string } }>(
        path,
        {
          ...settings,
          query: { limit: '500', ...query, continue: next },
        },
      );
      items.push(...(page.items ?? []));
      next = page.metadata.continue;
      if (!next) return { items, resourceVersion: page.metadata.resourceVersion };
    }
  }

  /** If the reply is lost, the repeat finds the object there already, and that is success. */
  async create<T>(collection: string, body: { metadata?: { name?: string } }, settings?: RequestSettings): Promise<T> {
    try {
      return await this.request('POST', collection, { ...settings, body });
    } catch (error) {
      if (!hasStatus(error, 409) || !error.repeated) throw error;
      return this.get(`${collection}/${encodeURIComponent(body.metadata?.name ?? '')}`, { signal: settings?.signal });
    }
  }

  patch<T>(path: string, body: unknown, settings?: RequestSettings): Promise<T> {
    return this.request('PATCH', path, { contentType: 'application/merge-patch+json', ...settings, body });
  }

  /** An object that has gone already, or has been replaced by one with another UID, is no error. */
  async delete(path: string, body: object = {}, settings?: RequestSettings): Promise<void> {
    await this.request('DELETE', path, { ...settings, body }).catch(ignoring(404, 409));
  }

  /** From now on, time is short: fail whatever is not done in `ms`. */
  giveUpIn(ms: number): void {
    this.#hurry.abort();
    setTimeout(() => this.close(), ms).unref();
  }

  close(): void {
    this.transport.close();
  }
}

/** Repeats a read-modify-write that lost to another writer. Twenty writers at once need about a dozen tries. */
export function retryOnConflict<T>(write: (attempt: number) => Promise<T>): Promise<T> {
  return pRetry(write, {
    retries: 100,
    minTimeout: 2,
    maxTimeout: 100,
    randomize: true,
    shouldRetry: ({ error }) => hasStatus(error, 409),
  });
}
