import { digestOfName } from '../cluster/scenario-namespaces.js';
import { isObject, objectsIn, valueAt } from '../input/json.js';
import { isA, isKnownClusterWide } from '../input/kinds.js';
import type { KubeObject } from '../input/objects.js';
import { podSpecOf } from '../input/pod-spec.js';
import { type Labels, type LabelSelector, type Requirement, requirementsOf } from '../model/kubernetes/selector.js';

// Where a manifest names a namespace, and what that becomes in the cluster.

const NAME_LABEL = 'kubernetes.io/metadata.name';
const POD_SECURITY = 'pod-security.kubernetes.io/';

/** How the names of the manifests are spelt in one cluster. */
export interface Naming {
  nameOf: (written?: string) => string;
  /** Other people use the cluster. */
  isShared: boolean;
}

/** The namespaces that these objects are in, declare or count the pods of. The scenario's own is not among them. */
export function namespacesOf(objects: readonly KubeObject[]): string[] {
  const names = objects.flatMap((object) => [
    isA(object, 'Namespace') ? object.metadata?.name : !isKnownClusterWide(object) && object.metadata?.namespace,
    ...affinityTermsOf(object).flatMap(({ namespaces }) =>
      Array.isArray(namespaces) ? (namespaces as unknown[]) : [],
    ),
  ]);
  return [...new Set(names.filter((name): name is string => typeof name === 'string' && !!name && name !== 'default'))];
}

/** Makes each reference to a namespace follow that namespace. `selectorFor` does it for a `namespaceSelector`. */
export function translateReferences(
  object: KubeObject,
  nameOf: Naming['nameOf'],
  selectorFor: (written: LabelSelector) => LabelSelector,
): void {
  const follow = (name: unknown) => (typeof name === 'string' ? nameOf(name) : name);
  if (isA(object, 'RoleBinding', 'ClusterRoleBinding'))
    for (const subject of objectsIn(object.subjects)) {
      // In a RoleBinding, an account with no namespace is one of the binding's own.
      if (subject.kind === 'ServiceAccount')
        subject.namespace = subject.namespace ? follow(subject.namespace) : object.metadata?.namespace;
      else if (typeof subject.name === 'string')
        subject.name = subject.name.replace(/(?<=^system:serviceaccounts?:)[^:]+/, (name) => nameOf(name));
    }
  const { spec } = object;
  // The UID of a dump's claim is not that of the claim here.
  if (isA(object, 'PersistentVolume') && isObject(spec) && isObject(spec.claimRef))
    spec.claimRef = { name: spec.claimRef.name, namespace: follow(spec.claimRef.namespace ?? 'default') };
  for (const term of affinityTermsOf(object)) {
    if (Array.isArray(term.namespaces)) term.namespaces = term.namespaces.map(follow);
    if (isObject(term.namespaceSelector)) term.namespaceSelector = selectorFor(term.namespaceSelector);
  }
}

/** What a `namespaceSelector` requires, as the namespaces are named and labelled in the cluster. */
export function translateSelector(written: LabelSelector, { nameOf, isShared }: Naming): Requirement[] {
  return requirementsOf(written).map(({ key, operator, values }) =>
    key === NAME_LABEL
      ? { key, operator, values: values?.map((name) => nameOf(name)) }
      : { key: labelKeyFor(key, isShared), operator, values },
  );
}

/** The labels that a manifest of a Namespace gives it in the cluster. */
export function labelsFor(namespace: KubeObject, isShared: boolean, maySetPodSecurity: boolean): Labels {
  const isKept = (key: string) =>
    key.startsWith(POD_SECURITY) ? maySetPodSecurity : key !== NAME_LABEL && !key.startsWith('evictest/');
  return Object.fromEntries(
    Object.entries(namespace.metadata?.labels ?? {}).flatMap(([key, value]) =>
      isKept(key) ? [[labelKeyFor(key, isShared), value]] : [],
    ),
  );
}

/** Other people's network policies and controllers act on a namespace's labels, so there it gets keys that only we know. */
function labelKeyFor(key: string, isShared: boolean): string {
  return isShared && !key.startsWith(POD_SECURITY) ? `evictest/label-${digestOfName(key)}` : key;
}

function affinityTermsOf(object: KubeObject): Record<string, unknown>[] {
  return ['podAffinity', 'podAntiAffinity'].flatMap((kind) => {
    const termsThatAre = (how: string) =>
      objectsIn(valueAt(podSpecOf(object), ['affinity', kind, `${how}DuringSchedulingIgnoredDuringExecution`]));
    const preferred = termsThatAre('preferred').map(({ podAffinityTerm }) => podAffinityTerm);
    return [...termsThatAre('required'), ...objectsIn(preferred)];
  });
}
