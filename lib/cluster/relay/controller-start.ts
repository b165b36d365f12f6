import { now } from '../../support/clock.js';
import type { Relay } from './relay.js';
import type { ApiRequest } from './request.js';

const KINDS = ['pods', 'nodes'];
const START_MS = 120_000;
/** A cluster with no node gets no such Event. */
const NODE_EVENT_MS = 10_000;

/**
 * Starts a controller manager, and resolves once it is at work. Nothing shows just when its controllers begin. That is
 * after it has listed the pods and the nodes, which is the time that this answers with. It is before the node lifecycle
 * controller has written its first Event, `RegisteredNode`. On a busy machine, the two are seconds apart.
 */
export async function followControllerStart(
  { watches, onAnswered }: Relay,
  start: () => Promise<void>,
  { monitorsNodes, signal }: { monitorsNodes: boolean; signal: AbortSignal },
): Promise<number> {
  const old = new Set(KINDS.flatMap((kind) => watches.of(kind)));
  const [unlisted, seen] = [new Set(KINDS), { listedAt: now(), hasEvent: false }];
  const listen = (request: ApiRequest | undefined, _: number, controller: string) => {
    if (request?.method === 'GET' && !request.group && !request.name && unlisted.delete(request.resource))
      seen.listedAt = now();
    if (unlisted.size > 0 || request?.resource !== 'events' || controller !== 'node-controller') return;
    seen.hasEvent = true;
    watches.changes.notify();
  };
  const within = (ms: number, condition: () => boolean, deadline = now() + ms) =>
    watches.changes.until(condition, signal, () => deadline);

  onAnswered.add(listen);
  try {
    await start();
    if (!(await within(START_MS, () => KINDS.every((kind) => watches.of(kind).some((watch) => !old.has(watch))))))
      throw new Error(`the controller manager opened no watch in ${START_MS / 1000} s`);
    if (monitorsNodes) await within(NODE_EVENT_MS, () => seen.hasEvent);
    return seen.listedAt;
  } finally {
    onAnswered.delete(listen);
  }
}
