import type { Api } from '../../kube/client/api.js';
import { listKind } from '../../kube/client/list-kind.js';
import type { KubeObject } from '../../input/objects.js';
import { readManifests } from '../../input/objects.js';
import { isBuiltInWorkload, podSpecOf } from '../../input/pod-spec.js';
import { storedToleration } from '../../input/tolerations.js';
import { InputError } from '../../support/input-error.js';
import { checkTolerationFields, objectsOf } from '../../install/check-fields.js';
import type { TolerationSpec } from '../../install/idle-pod.js';

/** What the user passed for scenarios that can be pointed at their own workloads. */
export interface Inputs {
  manifests: string[];
  namespace?: string;
  taints: string[];
}

/** All of a user's workload that matters to a taint. */
export interface StandIn {
  kind: string;
  name: string;
  tolerates: TolerationSpec[];
}

const LIVE_KINDS = [
  ['apps/v1', 'Deployment'],
  ['apps/v1', 'StatefulSet'],
  ['apps/v1', 'DaemonSet'],
  ['batch/v1', 'Job'],
  ['v1', 'Pod'],
] as const;

/** The workloads in `--manifests` and `--namespace`, or nothing if the user gave neither. */
export async function usersWorkloads(
  { manifests, namespace }: Inputs,
  api: Api,
  signal: AbortSignal,
): Promise<StandIn[] | undefined> {
  if (manifests.length === 0 && !namespace) return undefined;
  const objects = objectsOf(manifests.flatMap((path) => readManifests(path)));
  checkTolerationFields(objects);
  for (const [apiVersion, kind] of namespace ? LIVE_KINDS : [])
    objects.push(...(await listKind(api, { apiVersion, kind }, namespace, signal)));
  const madeByAnother = ({ metadata }: KubeObject) =>
    metadata?.ownerReferences?.some(({ kind }) => kind !== 'CronJob' && isBuiltInWorkload({ kind }));
  const workloads = objects.filter((object) => podSpecOf(object) && !madeByAnother(object));
  if (workloads.length === 0)
    throw new InputError(`There is no workload in ${[...manifests, namespace].filter(Boolean).join(' or ')}.`);
  return workloads.map((object) => ({
    kind: object.kind,
    name: object.metadata?.name ?? 'unnamed',
    tolerates: (podSpecOf(object)?.tolerations ?? []).map(storedToleration),
  }));
}
