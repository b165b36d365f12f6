import { sameTaint, type Taint } from '../kubernetes/taint.js';
import type { ChangeTimes } from './change-times.js';
import type { ActionEntry } from './entry.js';
import { LONG_AGO, type NodeLife, type TaintInterval } from './lives.js';
import type { NodeEntry } from './object-entries.js';

/** The nodes of a timeline, with the stays of their taints. */
export class NodeIndex {
  readonly byName = new Map<string, NodeLife>();
  readonly failures: { node: string; at: number }[] = [];
  taintChanges = 0;

  constructor(private readonly times: ChangeTimes) {}

  named(name: string): NodeLife {
    let node = this.byName.get(name);
    if (!node) {
      node = {
        name,
        healthSet: [],
        cordons: [],
        foundSilentAt: [],
        labels: {},
        allocatable: {},
        taintIntervals: [],
        standing: [],
        removed: [],
        pods: new Set(),
        left: [],
        ready: 'True',
        updates: 0,
      };
      this.byName.set(name, node);
    }
    return node;
  }

  acted(action: ActionEntry): void {
    if (action.verb === 'taint') this.times.own.sent(`node ${action.node}`, action);
    if (action.verb === 'cordon' || action.verb === 'uncordon')
      this.named(action.node).cordons.push({ at: action.at, cordoned: action.verb === 'cordon' });
    if (action.verb === 'add-node') this.named(action.node).addedAt = action.at;
    if (action.verb !== 'set-health' && action.verb !== 'delete-node') return;
    const node = this.named(action.node);
    node.failedByUsAt ??= action.at;
    if (action.verb === 'set-health') node.healthSet.push({ at: action.at, health: action.health });
  }

  saw(entry: NodeEntry): void {
    // A node registered again under an old name is a new node.
    if (this.byName.get(entry.node)?.gone) this.byName.delete(entry.node);
    const node = this.named(entry.node);
    const failed = entry.gone ?? (entry.ready !== 'True' && node.ready === 'True');
    if (failed && node.failedByUsAt === undefined) this.failures.push({ node: node.name, at: entry.at });
    if (entry.ready === 'Unknown' && node.ready !== 'Unknown') node.foundSilentAt.push(entry.at);
    node.ready = entry.ready;
    if (entry.traits) Object.assign(node, entry.traits);
    if (entry.gone) {
      node.gone = this.times.foreign(entry.at, entry.from);
      return;
    }

    const added = entry.taints.filter((taint) => !node.standing.some((interval) => sameTaint(interval.taint, taint)));
    const removed = node.standing.filter((interval) => !entry.taints.some((taint) => sameTaint(interval.taint, taint)));
    if (added.length + removed.length === 0) return;
    const among = (taints: Taint[], taint: Taint) => taints.some((other) => sameTaint(other, taint));
    const own = this.times.own.claim(
      `node ${node.name}`,
      entry.at,
      (action) =>
        action.verb === 'taint' &&
        added.every((taint) => among(action.add, taint)) &&
        removed.every(({ taint }) => among(action.remove, taint)),
    );
    const birth = node.addedAt !== undefined && node.updates === 0 ? { from: node.addedAt, to: entry.at } : undefined;
    const when = entry.initial ? LONG_AGO : (own ?? birth ?? this.times.foreign(entry.at, entry.from));
    node.updates += 1;
    this.taintChanges += 1;

    for (const interval of removed)
      Object.assign(interval, { removed: when, removedIn: node.updates, removedByUs: !!own, removedBy: entry.user });
    node.removed.push(...removed);
    node.standing = node.standing.filter((interval) => !interval.removed);
    // The pod watch may show an eviction before the node watch shows the taint that caused it.
    const justLeft = node.left.slice(node.left.findLastIndex(({ deletedAt = 0 }) => deletedAt < when.from) + 1);
    for (const taint of added) {
      const interval: TaintInterval = { taint, arrived: when, arrivedIn: node.updates, ours: !!own };
      if (entry.user) interval.appliedBy = entry.user;
      node.taintIntervals.push(interval);
      node.standing.push(interval);
      if (taint.effect === 'NoExecute')
        for (const pod of [...node.pods, ...justLeft]) pod.taintIntervals.push(interval);
    }
  }
}
