import { parseToleration } from '#lib/model/kubernetes/toleration.js';
import { HistoryBuilder } from './history.js';

const HASH = '5d8f7';

/** A history with workloads and budgets. Node n1 is there from the start. A pod is ready as soon as it has a node. */
class WorkloadHistory extends HistoryBuilder {
  #ids = 1000;

  node(node, { labels = {}, allocatable = { cpu: 4, memory: 2 ** 33 }, simulated = true } = {}) {
    const traits = {
      labels: { 'kubernetes.io/hostname': node, ...labels },
      allocatable,
      ...(simulated && { simulated }),
    };
    return this.add(0, 'node', { node, taints: [], ready: 'True', traits, initial: true });
  }

  wants(at, object, replicas, fields = {}) {
    return this.add(at, 'workload', { object, namespace: 'test', replicas, ...fields });
  }

  daemonSet(at, name, tolerates = [], placement = {}) {
    const template = { tolerations: tolerates.map(parseToleration), ...placement };
    return this.wants(at, `DaemonSet/${name}`, undefined, { template });
  }

  /** A pod of a workload, which is given as `Kind/name`. It has the label `app`. */
  podOf(at, object, uid, { tolerates = [], traits, ...options } = {}) {
    const [kind, name] = object.split('/');
    const controller = kind === 'Deployment' ? `ReplicaSet/${name}-${HASH}` : object;
    const owner = kind === 'Pod' ? undefined : controller;
    const labels = { app: name, ...(kind === 'Deployment' && { 'pod-template-hash': HASH }) };
    const ready = options.ready ?? options.node !== null;
    const fields = { traits: { labels, ...traits }, ...(ready && { ready }) };
    return this.pod(at, uid, tolerates, { owner, seenMs: 0, ackMs: 0, fields, ...options });
  }

  /** Its pods are `name-0`, `name-1` and so on. */
  deployment(at, name, replicas, options) {
    this.wants(at, `Deployment/${name}`, replicas);
    for (let index = 0; index < replicas; index += 1)
      this.podOf(at + 1 + index, `Deployment/${name}`, `${name}-${index}`, options);
    return this;
  }

  budget(at, app, fields) {
    return this.add(at, 'budget', { name: app, namespace: 'test', selector: { matchLabels: { app } }, ...fields });
  }

  act(at, action, answer = {}) {
    const id = (this.#ids += 1);
    return this.add(at, 'action', { id, ...action }).add(at + 10, 'ack', { id, ...answer });
  }

  /** The Eviction API accepts, and the watch shows that `seenMs` later. */
  evict(at, uid, { seenMs = 20, ...fields } = {}) {
    return this.act(at, { verb: 'evict', pod: uid, uid }).see(at + seenMs, uid, { gone: true, ...fields });
  }

  refuse(at, uid) {
    return this.act(at, { verb: 'evict', pod: uid, uid }, { refused: true, status: 429 });
  }

  /** The taint controller's work. */
  thrownOff(at, ...uids) {
    for (const uid of uids) this.see(at, uid, { gone: true, disruption: 'DeletionByTaintManager' });
    return this;
  }
}

export const workloadHistory = (start) => new WorkloadHistory({ workloadsRecorded: true, ...start }).node('n1');
