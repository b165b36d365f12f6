import { groupBy } from '../support/group-by.js';
import { objectsIn } from './json.js';
import { isA, isKnownClusterWide } from './kinds.js';
import type { KubeObject } from './objects.js';
import { podSpecOf } from './pod-spec.js';

/** A chart keeps these beside its pods. It may put a Role or a ServiceMonitor anywhere. */
const BESIDE_PODS = `ServiceAccount Service PodDisruptionBudget HorizontalPodAutoscaler PersistentVolumeClaim
  ConfigMap Secret`.split(/\s+/);

const originals = new WeakMap<KubeObject, KubeObject>();

/** The object in this namespace, unless it names one or is cluster-wide. */
export function withDefaultNamespace(object: KubeObject, namespace?: string): KubeObject {
  if (!namespace || !lacksNamespace(object)) return object;
  const copy = { ...object, metadata: { ...object.metadata, namespace } };
  originals.set(copy, asWritten(object));
  return copy;
}

/** The object that was read from a file, where this is a copy of it with a namespace. */
export function asWritten(object: KubeObject): KubeObject {
  return originals.get(object) ?? object;
}

/**
 * `helm template -n shop` writes "shop" only where a template asks for it, and `helm install` puts the rest there too.
 * Manifests that do not come from Helm stay as they are.
 */
export function inReleaseNamespaces(objects: readonly KubeObject[]): KubeObject[] {
  const homes = new Map<string, string>();
  for (const [release, own] of groupBy(objects, releaseOf)) {
    const home = own.some(isFromHelm) && releaseNamespaceOf(own);
    if (home) homes.set(release, home);
  }
  const [only, other] = new Set(homes.values());
  return objects.map((object) => withDefaultNamespace(object, homes.get(releaseOf(object)) ?? (other ? '' : only)));
}

function lacksNamespace(object: KubeObject): boolean {
  return !object.metadata?.namespace && !isKnownClusterWide(object);
}

function isFromHelm({ metadata: { labels } = {} }: KubeObject): boolean {
  const manager = labels?.['app.kubernetes.io/managed-by'] ?? labels?.heritage;
  return /^helm$/i.test(manager ?? '') || (labels?.['helm.sh/chart'] ?? labels?.chart) !== undefined;
}

function releaseOf({ metadata: { labels } = {} }: KubeObject): string {
  return labels?.['app.kubernetes.io/instance'] ?? labels?.release ?? '';
}

function releaseNamespaceOf(objects: readonly KubeObject[]): string | undefined {
  // A binding has to spell out the namespace of an account, also where the account itself does not.
  const accounts = groupBy(
    objects.filter((object) => isA(object, 'ServiceAccount')),
    ({ metadata }) => metadata?.name ?? '',
  );
  const bound = objects
    .flatMap((object) => (isA(object, 'RoleBinding', 'ClusterRoleBinding') ? objectsIn(object.subjects) : []))
    .filter(({ kind, name }) => kind === 'ServiceAccount' && accounts.get(String(name))?.every(lacksNamespace))
    .map(({ namespace }) => namespace);
  const namespacesOf = (isMeant: (object: KubeObject) => unknown) =>
    objects.filter(isMeant).map(({ metadata }) => metadata?.namespace);
  // A chart that is installed elsewhere may still put an agent or its settings in kube-system.
  const isElsewhere = (name?: string) => name !== 'kube-system';
  const named = namespacesOf((object) => podSpecOf(object) ?? isA(object, ...BESIDE_PODS));
  return (
    commonest(bound) ??
    commonest(named.filter(isElsewhere)) ??
    commonest(namespacesOf((object) => podSpecOf(object) ?? isA(object, 'ServiceAccount', 'Service')))
  );
}

function commonest(names: readonly unknown[]): string | undefined {
  const given = names.filter((name): name is string => typeof name === 'string' && name !== '');
  return [...groupBy(given, String).values()].sort((a, b) => b.length - a.length)[0]?.[0];
}
