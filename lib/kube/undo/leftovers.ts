import { groupBy } from '../../support/group-by.js';
import { messageOf } from '../../support/input-error.js';
import type { Api } from '../client/api.js';
import { now, sleep } from '../../support/clock.js';
import { markerOf, RUN_LABEL, SIMULATED_LABEL } from '../marks.js';
import { type DeviceObject, findDeviceObjects } from './device-objects.js';
import { type Namespace, removeNamespace, removePod } from './namespaces.js';
import { restoreNode } from './node-reservation.js';
import { NAMESPACES, type Node, NODE_LEASES, nodePath, NODES, type Pod, PODS } from '../objects.js';
import { undoCommands, type UndoRecord, undoRecordOf } from './undo-record.js';

/** All that one run has on a cluster. */
export interface Leftovers {
  run: string;
  nodes: Map<string, UndoRecord>;
  simulatedNodes: string[];
  namespaces: string[];
  /** The rules, slices and class of its simulated devices. */
  deviceObjects: DeviceObject[];
  /** Nothing is left but namespaces that are being deleted. */
  fading: boolean;
}

/** Something that could not be undone, and the arguments to kubectl that would finish the job. */
export interface Unfinished {
  cause: string;
  commands: string[][];
}

export function noLeftovers(run: string): Leftovers {
  return { run, nodes: new Map(), simulatedNodes: [], namespaces: [], deviceObjects: [], fading: true };
}

/** A run that had no devices can spare the requests for them. */
export async function findLeftovers(api: Api, { devices = true } = {}): Promise<Leftovers[]> {
  const [nodes, namespaces, deviceObjects] = await Promise.all([
    api.list<Node>(NODES),
    api.list<Namespace>(NAMESPACES, { labelSelector: RUN_LABEL }),
    devices ? findDeviceObjects(api) : [],
  ]);
  const byRun = new Map<string, Leftovers>();
  const of = (run: string, fading = false) => {
    const leftovers = byRun.get(run) ?? noLeftovers(run);
    leftovers.fading &&= fading;
    byRun.set(run, leftovers);
    return leftovers;
  };
  for (const node of nodes.items) {
    const [{ name, labels }, record] = [node.metadata, undoRecordOf(node)];
    if (record && labels?.[SIMULATED_LABEL] === record.run) of(record.run).simulatedNodes.push(name);
    else if (record) of(record.run).nodes.set(name, record);
  }
  for (const { metadata } of namespaces.items) {
    const run = metadata.labels?.[RUN_LABEL] ?? '';
    // The label alone could be a copy on somebody's own namespace.
    if (metadata.name.startsWith(markerOf(run))) of(run, !!metadata.deletionTimestamp).namespaces.push(metadata.name);
  }
  for (const { run, ...object } of deviceObjects) of(run).deviceObjects.push(object);
  return [...byRun.values()];
}

export function describeLeftovers({ nodes, simulatedNodes, namespaces, deviceObjects }: Leftovers): string {
  const count = (length: number, noun: string) => (length > 0 ? [`${length} ${noun}${length > 1 ? 's' : ''}`] : []);
  const changed = nodes.size > 0 ? [`changes to ${[...nodes.keys()].join(', ')}`] : [];
  const ofDevices = [...groupBy(deviceObjects, ({ kind }) => kind)].flatMap(([kind, { length }]) =>
    count(length, kind),
  );
  return [
    ...changed,
    ...count(simulatedNodes.length, 'simulated node'),
    ...ofDevices,
    ...count(namespaces.length, 'namespace'),
  ].join(', ');
}

/** With it go the pods of any DaemonSet that tolerates everything, which no kubelet is left to finish. */
export async function removeSimulatedNode(api: Api, name: string): Promise<void> {
  await api.delete(`${NODE_LEASES}/${name}`);
  await api.delete(nodePath(name));
  const { items } = await api.list<Pod>(PODS, {
    fieldSelector: `spec.nodeName=${name}`,
  });
  await Promise.all(items.map((pod) => removePod(api, pod)));
}

/** Undoes each leftover on its own, so that one failure leaves no more behind than it must. Taints go first. */
export async function removeLeftovers(
  api: Api,
  { run, nodes, simulatedNodes, namespaces, deviceObjects }: Leftovers,
): Promise<Unfinished[]> {
  const unfinished: Unfinished[] = [];
  const attempt = (work: Promise<void>, what: string, commands: string[][]) =>
    work.catch((error: unknown) => void unfinished.push({ cause: `${what}: ${messageOf(error)}`, commands }));
  await Promise.all([
    ...[...nodes].map(([name, record]) =>
      attempt(restoreNode(api, name, run), `node ${name} was not restored`, undoCommands(name, record)),
    ),
    ...deviceObjects.map(({ kind, name, path }) =>
      attempt(api.delete(path), `${kind} ${name} was not removed`, [['delete', kind.toLowerCase(), name]]),
    ),
    ...namespaces.map((name) =>
      attempt(removeNamespace(api, name), `namespace ${name} was not removed`, [['delete', 'namespace', name]]),
    ),
    ...simulatedNodes.map((name) =>
      attempt(removeSimulatedNode(api, name), `simulated node ${name} was not removed`, [['delete', 'node', name]]),
    ),
  ]);
  return unfinished;
}

/** Waits for a run's namespaces to finish terminating. Answers with those that have not. */
export async function lingeringNamespaces(api: Api, run: string, deadline: () => number): Promise<string[]> {
  for (;;) {
    const { items } = await api.list<Namespace>(NAMESPACES, { labelSelector: `${RUN_LABEL}=${run}` });
    const terminating = items.filter(({ metadata }) => metadata.deletionTimestamp).map(({ metadata }) => metadata.name);
    if (terminating.length === 0 || now() > deadline()) return terminating;
    await sleep(200);
  }
}
