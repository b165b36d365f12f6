import { isObject, objectsIn, removeFields, valueAt } from '../input/json.js';
import { isA, titleOf } from '../input/kinds.js';
import type { KubeObject } from '../input/objects.js';
import { type PodSpec, podSpecOf } from '../input/pod-spec.js';

const POD_SECURITY = 'pod-security.kubernetes.io/enforce';
/** From the most lenient. */
const LEVELS = ['privileged', 'baseline', 'restricted'];

/** Makes whatever names a namespace name the scenario's, and lets go of what only one namespace can have. */
export function foldInto(namespace: string, object: KubeObject): string[] {
  const spec = isObject(object.spec) ? object.spec : {};
  if (isA(object, 'RoleBinding', 'ClusterRoleBinding'))
    for (const subject of objectsIn(object.subjects)) {
      if (subject.kind === 'ServiceAccount') subject.namespace = namespace;
      else if (typeof subject.name === 'string')
        subject.name = subject.name.replace(/^(system:serviceaccounts?:)[^:]+/, `$1${namespace}`);
    }
  if (isA(object, 'PersistentVolume') && isObject(spec.claimRef))
    spec.claimRef = { name: spec.claimRef.name, namespace };

  return removalRemarks(object, {
    'its affinity could have moved the pods of other namespaces': affinityTermsOf(podSpecOf(object)).flatMap((term) =>
      removeFields(term, 'namespaces', 'namespaceSelector'),
    ),
    "its spread would have counted nodes that are not the scenario's": objectsIn(
      podSpecOf(object)?.topologySpreadConstraints,
    )
      .filter(({ nodeAffinityPolicy }) => nodeAffinityPolicy === 'Ignore')
      .flatMap((constraint) => removeFields(constraint, 'nodeAffinityPolicy')),
    'only one Service in a cluster can have that address or port': isA(object, 'Service')
      ? [
          ...(spec.clusterIP && spec.clusterIP !== 'None' ? removeFields(spec, 'clusterIP', 'clusterIPs') : []),
          ...removeFields(spec, 'healthCheckNodePort'),
          ...objectsIn(spec.ports).flatMap((port) => removeFields(port, 'nodePort')),
        ]
      : [],
  }).concat(withoutConversionWebhook(object));
}

/** Takes it out of a CustomResourceDefinition, and answers with a remark if there was one. */
export function withoutConversionWebhook(object: KubeObject): string[] {
  const hasOne =
    isA(object, 'CustomResourceDefinition') && valueAt(object, ['spec', 'conversion', 'strategy']) === 'Webhook';
  return removalRemarks(object, {
    'the API server could not reach its webhook here': hasOne ? removeFields(object.spec, 'conversion') : [],
  });
}

/** `removed` has the names of the fields that were taken out, under the reason for it. */
export function removalRemarks(object: KubeObject, removed: Record<string, string[]>): string[] {
  return Object.entries(removed).flatMap(([why, fields]) =>
    fields.length > 0
      ? `${titleOf(object)} was created without ${[...new Set(fields)].join(', ')}, because ${why}.`
      : [],
  );
}

function affinityTermsOf(spec?: PodSpec): unknown[] {
  return ['podAffinity', 'podAntiAffinity'].flatMap((kind) => {
    const termsThatAre = (how: string) =>
      objectsIn(valueAt(spec, ['affinity', kind, `${how}DuringSchedulingIgnoredDuringExecution`]));
    return [...termsThatAre('required'), ...termsThatAre('preferred').map(({ podAffinityTerm }) => podAffinityTerm)];
  });
}

/** The Pod Security label that stands for all of a chart's namespaces: the most lenient, and none if one has none. */
export function podSecurityLabelOf(objects: readonly KubeObject[]): Record<string, string> | undefined {
  const declared = objects.filter((object) => isA(object, 'Namespace'));
  const isUndeclared = ({ metadata: { namespace } = {} }: KubeObject) =>
    namespace !== undefined && !declared.some(({ metadata }) => metadata?.name === namespace);
  if (objects.some((object) => podSpecOf(object) && isUndeclared(object))) return undefined;
  const level =
    LEVELS[Math.min(...declared.map(({ metadata }) => LEVELS.indexOf(metadata?.labels?.[POD_SECURITY] ?? '')))];
  return level === undefined ? undefined : { [POD_SECURITY]: level };
}
