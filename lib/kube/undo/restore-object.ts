import { isKubernetesOwn, isA } from '../../input/kinds.js';
import type { JsonObject } from '../../input/json.js';
import { patchBetween } from '../../input/merge-patch.js';
import type { KubeObject } from '../../input/objects.js';
import { isNodeConditionKey, sameTaint } from '../../model/kubernetes/taint.js';
import { now, sleep } from '../../support/clock.js';
import { ignoring } from '../client/api-error.js';
import { type Api, retryOnConflict } from '../client/api.js';
import { type Node, nodePath, taintsOf } from '../objects.js';
import { isCordonedByOwner, taintsWithout, undoRecordOf } from './undo-record.js';

const REMOVAL_MS = 60_000;
const LOOK_MS = 50;
const UNTIMED = { untimed: true };

/** Resolves when the object is gone. An operator has `patienceMs` to lift its own finalizers. */
export async function removeObject(api: Api, path: string, patienceMs = 0): Promise<void> {
  const began = now();
  await api.delete(path, { propagationPolicy: 'Background' }, UNTIMED);
  for (let uid; ;) {
    const { metadata } = (await api.get<KubeObject>(path, UNTIMED).catch(ignoring(404))) ?? {};
    // Its operator may have made it again.
    if (!metadata?.deletionTimestamp || (uid ??= metadata.uid) !== metadata.uid) return;
    if (now() > began + REMOVAL_MS)
      throw new Error(`${path} is still there ${REMOVAL_MS / 1000} s after its deletion.`);
    // The finalizer of a definition is the API server's own, and removes its resources. No one may lift any other.
    if (now() >= began + patienceMs && !path.includes('/customresourcedefinitions/'))
      await api.patch(path, { metadata: { finalizers: null } }).catch(ignoring(404));
    await sleep(LOOK_MS);
  }
}

/** Makes an object what it was, and creates it again if it has gone. */
export async function restoreObject(api: Api, path: string, former: KubeObject, patienceMs: number): Promise<void> {
  const read = () => api.get<KubeObject>(path, UNTIMED).catch(ignoring(404));
  let present = await read();
  // Their controllers make new pods, and a simulated node goes with its scenario.
  if (isA(former, 'Pod', 'Node') && present?.metadata?.uid !== former.metadata?.uid) return;
  if (isA(former, 'Node')) await liftOthersTaints(api, former as object as Node);
  if (present?.metadata?.deletionTimestamp && !isA(former, 'Pod')) {
    await removeObject(api, path, patienceMs);
    present = await read();
  }
  const { name, labels, annotations, ownerReferences, finalizers } = former.metadata ?? {};
  const manifest = { ...former, metadata: { name, labels, annotations, ownerReferences, finalizers } };
  present ??= await api.create<KubeObject>(path.replace(/\/[^/]+$/, ''), manifest, UNTIMED).catch(ignoring(404, 409));
  const { status, ...rest } = (present && patchBetween(contentOf(present), contentOf(former))) ?? {};
  // An object that was made again may differ in fields that cannot change.
  const mayFail = ignoring(404, ...(present?.metadata?.uid === former.metadata?.uid ? [] : [422]));
  if (status !== undefined || Object.keys(rest).length > 0)
    await api.patch(path, { ...rest, status }, UNTIMED).catch(mayFail);
  if (status !== undefined) await api.patch(`${path}/status`, { status }, UNTIMED).catch(mayFail);
}

/** Lifts the taints and the cordon that an operator has left on a node. The run's own are in the node's undo record. */
function liftOthersTaints(api: Api, former: Node): Promise<void> {
  const path = nodePath(former.metadata.name);
  return retryOnConflict(async () => {
    const node = await api.get<Node>(path, UNTIMED);
    const known = [...taintsOf(former), ...(undoRecordOf(node)?.taints ?? [])];
    const left = taintsOf(node).filter(
      (one) => !isNodeConditionKey(one.key) && !known.some((other) => sameTaint(one, other)),
    );
    const isCordoned = isCordonedByOwner(node) && !isCordonedByOwner(former);
    const spec = { taints: taintsWithout(node, left), ...(isCordoned && { unschedulable: null }) };
    if (left.length > 0 || isCordoned)
      await api.patch(path, { metadata: { resourceVersion: node.metadata.resourceVersion }, spec });
  });
}

/** Without what Kubernetes writes by itself, and without what a node's undo record covers. */
function contentOf(object: KubeObject): JsonObject {
  const { metadata: { labels, annotations, finalizers } = {}, spec, status, ...rest } = object;
  const withoutOurs = (marks: unknown = {}) =>
    Object.fromEntries(Object.entries(marks as object).filter(([key]) => !key.startsWith('evictest/')));
  return {
    ...rest,
    apiVersion: undefined,
    metadata: { labels: withoutOurs(labels), annotations: withoutOurs(annotations), finalizers },
    spec: isA(object, 'Node') ? undefined : spec,
    status: isKubernetesOwn(object) ? undefined : status,
  };
}
