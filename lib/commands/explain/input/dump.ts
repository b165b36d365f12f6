import { type JsonObject, objectsIn, valueAt } from '../../../input/json.js';
import { exactly } from '../../../model/history/span.js';
import type { Collector } from './collector.js';
import { lastTimeOf } from './events.js';
import { kindOf, nodeRecordOf, podRecordOf, textAt } from './objects.js';
import type { DumpSource } from './records.js';
import { timeOf } from './times.js';

const CONTROL_PLANE_IMAGE = /\/kube-(controller-manager|apiserver)(?:-\w+)?:(v[\w.+-]+)/;

/** The nodes, pods and Events of one file. */
export class Dump {
  source?: DumpSource;

  constructor(
    private readonly file: string,
    private readonly collector: Collector,
  ) {}

  /** Passes over other kinds, and manifests that no cluster has stored. Throws if the object is malformed. */
  object(object: JsonObject): void {
    const { collector, file } = this;
    const kind = kindOf(object);
    if (!kind || (kind !== 'Event' && !textAt(object, 'metadata', 'uid'))) return;
    const source = (this.source ??= { kind: 'dump', file, nodes: 0, pods: 0, events: 0 });
    if (kind === 'Event') {
      source.events++;
      if (collector.events.saw(object, source)) collector.keep(file);
    } else {
      // Its status comes last. Without that it may have been cut, and have lost its tolerations or its taints.
      if (!object.status) throw new TypeError('It has no status.');
      collector.keep(file);
      if (kind === 'Node') this.#node(object, source);
      else this.#pod(object, source);
    }
    const latest = Math.max(
      source.covers?.to ?? 0,
      kind === 'Event' ? (lastTimeOf(object) ?? 0) : latestTimeIn(object),
    );
    if (latest > 0) source.covers = exactly(latest);
  }

  #node(node: JsonObject, source: DumpSource): void {
    const { collector } = this;
    collector.nodes.push({ ...nodeRecordOf(node, collector.share), source });
    source.nodes++;
    collector.sawVersion(textAt(node, 'status', 'nodeInfo', 'kubeletVersion'), 'kubelet', source);
  }

  #pod(pod: JsonObject, source: DumpSource): void {
    const { collector } = this;
    collector.pods.push({ ...podRecordOf(pod, collector.share), source });
    source.pods++;
    // A pod in another namespace may be the control plane of another cluster.
    if (textAt(pod, 'metadata', 'namespace') !== 'kube-system') return;
    for (const container of objectsIn(valueAt(pod, ['spec', 'containers']))) {
      const [, program, version] = CONTROL_PLANE_IMAGE.exec(textAt(container, 'image') ?? '') ?? [];
      collector.sawVersion(version, program === 'apiserver' ? 'api-server' : 'controller-manager', source);
    }
  }
}

/** The dump was taken no sooner. `deletionTimestamp` does not count, since it lies in the future. */
function latestTimeIn(object: JsonObject): number {
  const conditions = objectsIn(valueAt(object, ['status', 'conditions']));
  const times = [
    textAt(object, 'metadata', 'creationTimestamp'),
    ...conditions.flatMap(({ lastHeartbeatTime, lastTransitionTime }) => [lastHeartbeatTime, lastTransitionTime]),
    ...objectsIn(valueAt(object, ['spec', 'taints'])).map(({ timeAdded }) => timeAdded),
  ];
  return times.reduce<number>((latest, time) => Math.max(latest, timeOf(time) ?? 0), 0);
}
