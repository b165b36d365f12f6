import { type JsonObject, objectsIn, valueAt } from '../../../input/json.js';
import { isA } from '../../../input/kinds.js';
import type { KubeObject } from '../../../input/objects.js';
import { podLabelsOf } from '../../../input/pod-spec.js';
import { isWebhookConfiguration, policyFromHook, serviceOf, webhooksOf } from '../../../install/webhooks.js';
import { isSelectedBy, type Labels } from '../../../model/kubernetes/selector.js';
import type { Item } from '../source/source.js';
import { type Member, nameOf } from './copy.js';
import { pick, shellOf } from './kept-fields.js';

const OF_A_WEBHOOK = 'name namespaceSelector objectSelector matchConditions';

/**
 * The webhooks that refuse a pod or an eviction while they are down, and their Services. One whose pods are not in the
 * copy cannot go down here, and is left out.
 */
export function webhooksAmong(items: readonly Item[], members: readonly Member[]): Item[] {
  const [objects, services] = [items.map(({ object }) => object), new Set<Item>()];
  const backendOf = (webhook: JsonObject) => {
    const wanted = serviceOf(webhook);
    const named = items.filter(({ object }) => isA(object, 'Service') && object.metadata?.name === wanted?.name);
    const service =
      named.find(({ object }) => object.metadata?.namespace === wanted?.namespace) ??
      named.find(({ object }) => !object.metadata?.namespace);
    const matchLabels = valueAt(service?.object, ['spec', 'selector']) as Labels | undefined;
    const serves = ({ namespace, object, isOperated }: Member) =>
      !isOperated &&
      service &&
      namespace === nameOf(service.object).namespace &&
      isSelectedBy({ matchLabels }, podLabelsOf(object) ?? {});
    return matchLabels && members.some(serves) ? service : undefined;
  };
  const configurations = items
    .filter(({ object }) => isWebhookConfiguration(object))
    .flatMap((item) => {
      const policy = policyFromHook(item.object, objects);
      const webhooks = webhooksOf(item.object).flatMap((webhook) => {
        const rules = rulesOnPods(webhook);
        const service = rules.length > 0 && (policy ?? webhook.failurePolicy) !== 'Ignore' && backendOf(webhook);
        if (!service) return [];
        services.add(service);
        const fixed = { failurePolicy: 'Fail', sideEffects: 'None', admissionReviewVersions: ['v1'] };
        return { ...pick(webhook, OF_A_WEBHOOK), ...fixed, rules, clientConfig: { service: serviceOf(webhook) } };
      });
      return webhooks.length > 0 ? { ...item, object: shellOf(item.object, { webhooks }) } : [];
    });
  const kept = (object: KubeObject) =>
    shellOf(object, { spec: { ...pick(object.spec, 'selector publishNotReadyAddresses'), clusterIP: 'None' } });
  return [...configurations, ...[...services].map((item) => ({ ...item, object: kept(item.object) }))];
}

/** What its rules say about the creation of a pod and about an eviction. */
function rulesOnPods(webhook: JsonObject): JsonObject[] {
  const has = (list: unknown, ...wanted: string[]) => [list].flat().some((one) => wanted.includes(String(one)));
  const rules = objectsIn(webhook.rules).filter(
    ({ apiGroups, operations, scope }) =>
      has(apiGroups, '', '*') && has(operations, 'CREATE', '*') && scope !== 'Cluster',
  );
  const spellings = { pods: ['*', '*/*', 'pods/*'], 'pods/eviction': ['*/*', 'pods/*', '*/eviction'] };
  const resources = Object.entries(spellings)
    .filter(([resource, wider]) => rules.some((rule) => has(rule.resources, resource, ...wider)))
    .map(([resource]) => resource);
  return resources.length > 0 ? [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources }] : [];
}
