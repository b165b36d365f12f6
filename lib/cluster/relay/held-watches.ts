import type { IncomingMessage, ServerResponse } from 'node:http';
import { createInterface } from 'node:readline';
import type { Writable } from 'node:stream';
import { isResource } from '../../model/faults/single-fault.js';
import { Changes } from '../../support/changes.js';
import { type ApiRequest, isOn } from './request.js';
import { parseEvent, type WatchEvent, WatchStream } from './watch-stream.js';

/** Those that the controller manager's evictions depend on. An operator's watches of any kind can be disturbed. */
export const RESOURCES = ['pods', 'nodes', 'resourceslices', 'devicetaintrules', 'resourceclaims'] as const;

export interface Subject {
  group?: string;
  resource: string;
  namespace?: string;
  name?: string;
}

/** Whether it is of a kind such as `pods`, `Store` or `stores.example.com`. A custom resource may be called `nodes` too. */
export function isOfKind(kind: string, { group = '', resource }: Subject): boolean {
  const [word = '', ...parts] = kind.split('.');
  if (!isResource(word, resource)) return false;
  return parts.length > 0 ? parts.join('.') === group : !group || !['pods', 'nodes'].includes(resource);
}

interface Hold {
  covers: (subject: Subject) => boolean;
  onHeld: () => void;
}

export interface WatchListener {
  /** Before any hold looks at it. What it returns is called as the event goes to the client. */
  onEvent: (event: WatchEvent) => (() => void) | undefined;
  /** The client has got the end of a streamed list. */
  onListed: (request: ApiRequest) => void;
}

/** A client that never resumes its watches must not fill the memory. */
const MOST_ENDED = 100;

/** One program's watches, event by event. Each has its own kind, namespace, selectors and format. */
export class HeldWatches {
  readonly changes = new Changes();
  readonly listeners = new Set<WatchListener>();
  readonly #streams = new Set<WatchStream>();
  readonly #holds = new Set<Hold>();
  /** Those that ended with something that the watch which resumes them must know. */
  #ended: WatchStream[] = [];

  /** Those that are open, and have got through their list. */
  of(kind: string): WatchStream[] {
    return [...this.#streams].filter(({ request, isListing }) => isOfKind(kind, request) && !isListing);
  }

  /** The version from which the API server must begin a watch that is asked for. */
  versionFor(request: ApiRequest, accept: string): string | undefined {
    return this.#resumedBy(request, accept)?.resumeFrom(request.query.get('resourceVersion') ?? '');
  }

  carry(request: ApiRequest, accept: string, upstream: IncomingMessage, response: ServerResponse): void {
    const earlier = this.#resumedBy(request, accept);
    const since = Number(request.query.get('resourceVersion'));
    this.#ended = this.#ended.filter((ended) => !ended.isLike(request, accept));
    const stream = this.#add(new WatchStream(request, accept, response, isOn(request.query.get('sendInitialEvents'))));
    response.flushHeaders();
    // The server sends the later ones again.
    stream.held = earlier?.held.filter(({ resourceVersion }) => !(Number(resourceVersion) > since)) ?? [];
    stream.release((event) => this.#holdsBack(event));
    createInterface({ input: upstream })
      .on('line', (line) => this.#pass(line, stream))
      .on('error', () => response.destroy())
      .on('close', () => response.end());
  }

  /** A watch over a WebSocket can be cut, but its events cannot be held. */
  carryUnread(request: ApiRequest, socket: Writable): void {
    this.#add(new WatchStream(request, undefined, socket, false));
  }

  /** A client that lists afresh learns all that the held events would have told it. */
  sawList({ selection }: ApiRequest): void {
    for (const ended of this.#ended) if (ended.request.selection === selection) ended.wasListed = true;
  }

  /** Keeps back the events about some objects, in order, until what it returns is called. */
  hold(covers: Hold['covers'], onHeld: () => void): () => void {
    const hold = { covers, onHeld };
    this.#holds.add(hold);
    return () => {
      if (!this.#holds.delete(hold)) return;
      for (const stream of this.#streams) if (stream.held.length > 0) stream.release((event) => this.#holdsBack(event));
    };
  }

  /**
   * Ends the watches of a kind. After `cut`, a client goes on from its last event. After `expire` it must list again,
   * and never gets the events that were held. What it returns says whether the client has as many watches again.
   */
  break(kind: string, how: 'cut' | 'expire'): () => boolean {
    const streams = [...this.#streams].filter(({ request }) => isOfKind(kind, request));
    for (const stream of streams) {
      if (how === 'expire') stream.expire();
      else stream.output.destroy();
      this.#remove(stream);
    }
    return () => this.of(kind).length >= streams.length;
  }

  #add(stream: WatchStream): WatchStream {
    this.#streams.add(stream);
    stream.output.on('close', () => this.#remove(stream));
    this.changes.notify();
    return stream;
  }

  #remove(stream: WatchStream): void {
    if (this.#streams.delete(stream) && stream.isWorthResuming)
      this.#ended = [...this.#ended, stream].slice(-MOST_ENDED);
  }

  #resumedBy(request: ApiRequest, accept: string): WatchStream | undefined {
    const since = request.query.get('resourceVersion') ?? '';
    if (['', '0'].includes(since) || isOn(request.query.get('sendInitialEvents'))) return undefined;
    return this.#ended.findLast((ended) => ended.isLike(request, accept) && (!ended.wasListed || ended.endedAt(since)));
  }

  /** A streamed list is never held: the client would take an object that is missing from it for deleted. */
  #pass(line: string, stream: WatchStream): void {
    if (!this.#streams.has(stream)) return;
    if (stream.isListing) this.#passListed(line, stream);
    else if (this.#holds.size + this.listeners.size === 0) stream.send(line);
    else this.#passEvent(line, stream);
  }

  #passEvent(line: string, stream: WatchStream): void {
    const event = parseEvent(line, stream.request);
    // A bookmark or an error names no object.
    if (event.name) event.onSent = [...this.listeners].flatMap(({ onEvent }) => onEvent(event) ?? []);
    if (this.#holdsBack(event)) return void stream.held.push(event);
    stream.send(line);
    for (const tell of event.onSent) tell();
  }

  #passListed(line: string, stream: WatchStream): void {
    stream.send(line);
    if (stream.isListing) return;
    for (const { onListed } of this.listeners) onListed(stream.request);
    this.changes.notify();
  }

  #holdsBack(event: WatchEvent): boolean {
    const hold = event.name ? [...this.#holds].find(({ covers }) => covers(event)) : undefined;
    hold?.onHeld();
    return hold !== undefined;
  }
}
