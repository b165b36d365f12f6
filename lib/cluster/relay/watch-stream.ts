import type { Writable } from 'node:stream';
import type { V1ObjectMeta } from '@kubernetes/client-node';
import type { ApiRequest } from './request.js';

export interface WatchedObject {
  kind?: string;
  metadata?: Partial<V1ObjectMeta>;
  spec?: unknown;
  status?: unknown;
}

/** One line of a watch. */
export interface WatchEvent
  extends Pick<ApiRequest, 'group' | 'resource'>, Pick<V1ObjectMeta, 'name' | 'namespace' | 'resourceVersion'> {
  line: string;
  type?: string;
  object: WatchedObject;
  /** Each is called as the event goes to the client. */
  onSent: (() => void)[];
}

const END_OF_LIST = 'k8s.io/initial-events-end';
/** How the API server ends a watch that has fallen too far behind. */
const EXPIRED = JSON.stringify({
  type: 'ERROR',
  object: {
    kind: 'Status',
    apiVersion: 'v1',
    metadata: {},
    status: 'Failure',
    message: 'too old resource version',
    reason: 'Expired',
    code: 410,
  },
});

/** kubectl asks for tables, which have the object in their one row. */
export function parseEvent(line: string, { group, resource }: ApiRequest): WatchEvent {
  const event = { line, group, resource, onSent: [] };
  try {
    const read = JSON.parse(line) as {
      type?: string;
      object?: WatchedObject & { rows?: { object?: WatchedObject }[] };
    };
    const object = read.object?.rows?.[0]?.object ?? read.object ?? {};
    const { name, namespace, resourceVersion } = object.metadata ?? {};
    return { ...event, type: read.type, object, name, namespace, resourceVersion };
  } catch {
    return { ...event, object: {} };
  }
}

/** One watch of a client, with the events that are being kept from it. */
export class WatchStream {
  held: WatchEvent[] = [];
  /** After it ended, its client listed the same objects. */
  wasListed = false;
  /** The last line that was sent in its turn. */
  #newest = '';
  /** The version of each event that was sent late, and the newest that the client had by then. */
  readonly #overtaken = new Map<string | undefined, string | undefined>();

  /** `isListing` is for a streamed list, until its end. A WebSocket has no `accept`. */
  constructor(
    readonly request: ApiRequest,
    private readonly accept: string | undefined,
    readonly output: Writable,
    public isListing: boolean,
  ) {}

  isLike({ selection }: ApiRequest, accept: string): boolean {
    return this.request.selection === selection && this.accept === accept;
  }

  expire(): void {
    this.held = [];
    this.#overtaken.clear();
    if (this.accept === undefined) this.output.destroy();
    else this.output.end(`${EXPIRED}\n`);
  }

  send(line: string): void {
    if (this.isListing && line.includes(END_OF_LIST)) this.isListing = false;
    this.#newest = line;
    this.output.write(`${line}\n`);
  }

  /** Sends, in order, the held events that `isHeld` no longer keeps. */
  release(isHeld: (event: WatchEvent) => boolean): void {
    const [events, newest] = [this.held, this.#newestVersion];
    this.held = events.filter(isHeld);
    for (const event of events.filter((one) => !this.held.includes(one))) {
      if (Number(newest) > Number(event.resourceVersion)) this.#overtaken.set(event.resourceVersion, newest);
      this.output.write(`${event.line}\n`);
      for (const tell of event.onSent) tell();
    }
  }

  /**
   * A client resumes from the last event that it got. If that one came late, it would be told again of all that
   * happened to other objects in between, which no network could do to it.
   */
  resumeFrom(resourceVersion: string): string {
    return this.#overtaken.get(resourceVersion) ?? resourceVersion;
  }

  get isWorthResuming(): boolean {
    return this.held.length > 0 || this.#overtaken.size > 0;
  }

  endedAt(resourceVersion: string): boolean {
    return this.#overtaken.has(resourceVersion) || this.#newestVersion === resourceVersion;
  }

  get #newestVersion(): string | undefined {
    return parseEvent(this.#newest, this.request).resourceVersion;
  }
}
