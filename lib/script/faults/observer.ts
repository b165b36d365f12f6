import type { Subject } from '../../cluster/relay/held-watches.js';
import type { Call, Relay, Treatment } from '../../cluster/relay/relay.js';
import type { WatchEvent } from '../../cluster/relay/watch-stream.js';
import { nameOfPoint, type Point, type WriteVerb } from '../../model/faults/single-fault.js';
import { stablePlace } from '../../model/faults/stable-names.js';
import type { ToldEntry } from '../../model/history/call-entries.js';
import { type Caller, idOfOperator, isEvictingController, operatorOf } from '../../model/history/callers.js';
import type { ScenarioRuntime } from '../runtime/runtime.js';
import { EventChanges } from './event-changes.js';

const VERBS: Partial<Record<string, WriteVerb>> = { POST: 'create', PUT: 'update', PATCH: 'patch', DELETE: 'delete' };

/** What a named fault is shown of its program, before the relay passes it on. */
export interface PointListener {
  atWrite: (point: Point, call: Call, id: number) => Treatment | undefined;
  atEvent: (point: Point, event: WatchEvent) => void;
}

/** Names the points of one program as they come, and records what the program is told. */
export class Observer {
  listener?: PointListener;
  readonly #by: Caller;
  readonly #counts = new Map<string, number>();
  readonly #changes: EventChanges;
  /** What records each event, once. A program can have several watches of one object, and can be sent an event again. */
  readonly #events = new Map<string, () => void>();

  constructor(
    private readonly runtime: ScenarioRuntime,
    private readonly operator: string | undefined,
    private readonly matters: (subject: Subject) => boolean,
  ) {
    this.#by = operator === undefined ? 'controller-manager' : idOfOperator(operator);
    this.#changes = new EventChanges(runtime.timeline);
  }

  /** Until what it returns is called. */
  listen(relay: Relay): () => void {
    const watching = {
      onEvent: (event: WatchEvent) => (this.matters(event) ? this.#sawEvent(event) : undefined),
      onListed: (subject: Subject) => this.#listed(subject),
    };
    relay.watches.listeners.add(watching);
    const stop = relay.intercept((call) =>
      call.method === 'GET' && !call.subresource
        ? { onReply: ({ status, lost }) => (status === 200 || status === 404) && !lost && this.#listed(call) }
        : undefined,
    );
    return () => {
      relay.watches.listeners.delete(watching);
      stop();
    };
  }

  /** For a call that is about to be recorded. Nothing, unless it is a write of the program. */
  pointOf(call: Call): Point | undefined {
    const { by, method, subresource } = call;
    const isProgram = this.operator === undefined ? isEvictingController(by) : operatorOf(by) === this.operator;
    const verb = subresource === 'eviction' ? 'evict' : VERBS[method];
    return isProgram && verb ? this.#count(verb, call, verb === 'evict' ? undefined : subresource) : undefined;
  }

  #count(verb: Point['verb'], { resource, name = '', namespace }: Subject, subresource?: string): Point {
    const point = { verb, resource, ...stablePlace(this.runtime.timeline, { name, namespace }), subresource };
    const key = nameOfPoint({ ...point, occurrence: 1 });
    const occurrence = (this.#counts.get(key) ?? 0) + 1;
    this.#counts.set(key, occurrence);
    return { ...point, occurrence };
  }

  #sawEvent(event: WatchEvent): () => void {
    const { kind, metadata: { uid } = {} } = event.object;
    const key = [kind, uid, event.resourceVersion, event.type === 'DELETED'].join();
    const known = this.#events.get(key);
    if (known) return known;
    const told = this.#changes.of(event);
    const point = this.#count(told.change, event);
    let isRecorded = false;
    const record = () => {
      if (!isRecorded) this.#record(event, { ...told, uid, point: nameOfPoint(point) });
      isRecorded = true;
    };
    this.#events.set(key, record);
    this.listener?.atEvent(point, event);
    return record;
  }

  #listed(subject: Subject): void {
    if (this.matters(subject)) this.#record(subject, { change: 'listed' });
  }

  #record({ group, resource, namespace, name = '' }: Subject, told: Pick<ToldEntry, 'change'> & Partial<ToldEntry>) {
    const { runtime } = this;
    const about = { group: group === '' ? undefined : group, resource, ...runtime.unlessOwn(namespace), name };
    runtime.recording.record({ type: 'told', by: this.#by, ...about, ...told });
  }
}
