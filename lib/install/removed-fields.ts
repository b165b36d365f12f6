import { isObject, objectsIn, removeFields, valueAt } from '../input/json.js';
import { isA, titleOf } from '../input/kinds.js';
import type { KubeObject } from '../input/objects.js';
import { podSpecOf } from '../input/pod-spec.js';

/** Takes out of an object what would reach beyond its scenario on any cluster. Answers with remarks that say what. */
export function keepToScenario(object: KubeObject): string[] {
  const spec = isObject(object.spec) ? object.spec : {};
  return removalRemarks(object, {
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
