import type { V1NodeSpec, V1NodeStatus } from '@kubernetes/client-node';
import type { WatchEvent } from '../../cluster/relay/watch-stream.js';
import type { EventVerb } from '../../model/faults/single-fault.js';
import type { ToldEntry } from '../../model/history/call-entries.js';
import type { Timeline } from '../../model/history/timeline.js';
import { formatTaint, type Taint } from '../../model/kubernetes/taint.js';

interface State {
  wanted?: string;
  isDeleting?: boolean;
  taints?: Taint[];
}

/**
 * Says what each event changed. Points are counted for each kind of change, so the number of a taint does not depend on
 * how often a kubelet has reported its status.
 */
export class EventChanges {
  /** By UID. A watch of metadata alone has states of its own. */
  readonly #states = new Map<string, State>();

  /** The nodes were there before the first event. */
  constructor({ nodes }: Timeline) {
    for (const { name, standing } of nodes.values())
      this.#states.set(`Node ${name}`, { taints: standing.map(({ taint }) => taint) });
  }

  of({ type, group, resource, object }: WatchEvent): Pick<ToldEntry, 'taints' | 'ready'> & { change: EventVerb } {
    const { kind = '', metadata = {}, spec, status } = object;
    const isNode = !group && resource === 'nodes' && kind === 'Node';
    const { generation, labels, finalizers, ownerReferences, deletionTimestamp } = metadata;
    const taints = isNode ? taintsOf(spec) : undefined;
    const wanted = JSON.stringify([generation, spec, labels, finalizers, ownerReferences]);
    const [key, now] = [`${kind} ${(isNode ? metadata.name : metadata.uid) ?? ''}`, { wanted, taints }];
    const before = this.#states.get(key);
    this.#states.set(key, { ...now, isDeleting: !!deletionTimestamp });

    const ready = isNode ? (status as V1NodeStatus | undefined)?.conditions?.find((one) => one.type === 'Ready') : null;
    const ofNode = { taints, ready: ready?.status };
    if (type === 'DELETED') return { change: 'deleted', ...ofNode };
    if (type === 'ADDED' && !before) return { change: 'added', ...ofNode };
    if (deletionTimestamp && !before?.isDeleting) return { change: 'deleting', ...ofNode };
    if (hasMore(taints, before?.taints)) return { change: 'tainted', ...ofNode };
    if (hasMore(before?.taints, taints)) return { change: 'untainted', ...ofNode };
    // An object with no status, such as a ConfigMap, has nothing else to change.
    const isEdited = wanted !== before?.wanted || (status === undefined && kind !== 'PartialObjectMetadata');
    return { change: isEdited ? 'modified' : 'status', ...ofNode };
  }
}

function taintsOf(spec: unknown): Taint[] {
  const { taints = [] } = (spec ?? {}) as Partial<V1NodeSpec>;
  return taints.map(({ key, value, effect }) => ({ key, value, effect: effect as Taint['effect'] }));
}

function hasMore(these: Taint[] = [], those: Taint[] = []): boolean {
  return these.some((taint) => !those.map(formatTaint).includes(formatTaint(taint)));
}
