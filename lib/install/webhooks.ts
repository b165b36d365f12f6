import type { Endpoint } from '../cluster/webhooks/webhook-server.js';
import { type JsonObject, objectsIn, valueAt } from '../input/json.js';
import { groupOf, isA, isBuiltInGroup } from '../input/kinds.js';
import type { KubeObject } from '../input/objects.js';
import { podSpecOf } from '../input/pod-spec.js';

// What a manifest's admission webhooks say, and what they become here. No API server has checked them yet.

export interface ServiceName {
  name: string;
  namespace: string;
}

/** The longest that the API server allows. A busy machine must not look like a webhook that is down. */
const TIMEOUT_SECONDS = 30;
/** Kubernetes' cluster-wide resources that other scenarios write. A namespaceSelector does not narrow these. */
const CLUSTER_WIDE =
  /^(\*|nodes|persistentvolumes|volumeattachments|cluster\w+|customresourcedefinitions|\w+classes)(\/|$)/;

export function isWebhookConfiguration(object: KubeObject): boolean {
  return isA(object, 'MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration');
}

export function webhooksOf(configuration: KubeObject): JsonObject[] {
  return objectsIn(configuration.webhooks);
}

/** Nothing, if it has a `url`. */
export function serviceOf(webhook: JsonObject): ServiceName | undefined {
  const [name, namespace] = ['name', 'namespace'].map((key) => valueAt(webhook, ['clientConfig', 'service', key]));
  if (typeof name !== 'string') return undefined;
  return { name, namespace: typeof namespace === 'string' && namespace ? namespace : 'default' };
}

/** Sends a webhook's requests to this endpoint, and nowhere else. */
export function pointedAt(webhook: JsonObject, endpoint: Endpoint | { service: object; caBundle: string }): JsonObject {
  return { ...webhook, clientConfig: { ...endpoint }, timeoutSeconds: TIMEOUT_SECONDS };
}

function listedIn(webhook: JsonObject, field: string): string[] {
  return objectsIn(webhook.rules).flatMap((rule) => [rule[field] ?? []].flat().map(String));
}

/** Whether it is a custom resource that one of these configurations is there for. */
export function isBehind(object: KubeObject, isOwnKind: boolean, configurations: readonly KubeObject[]): boolean {
  const group = groupOf(object);
  if (isBuiltInGroup(group) || isWebhookConfiguration(object)) return false;
  const groups = configurations.flatMap(webhooksOf).flatMap((webhook) => listedIn(webhook, 'apiGroups'));
  return groups.includes(group) || (isOwnKind && groups.includes('*'));
}

/** A matchCondition that ends in an error refuses a request before the webhook is asked whose request it is. */
export function mayRefuseOthers(configuration: KubeObject): boolean {
  return webhooksOf(configuration).some(
    (webhook) =>
      webhook.failurePolicy !== 'Ignore' &&
      objectsIn(webhook.matchConditions).length > 0 &&
      listedIn(webhook, 'resources').some((resource) => CLUSTER_WIDE.test(resource)),
  );
}

/** The failurePolicy that a Job of the chart gives this configuration, with `kube-webhook-certgen patch`. */
export function policyFromHook(configuration: KubeObject, objects: readonly KubeObject[]): string | undefined {
  const kindFlag = isA(configuration, 'MutatingWebhookConfiguration') ? 'patch-mutating' : 'patch-validating';
  const containers = objects.flatMap((object) => (isA(object, 'Job') ? objectsIn(podSpecOf(object)?.containers) : []));
  for (const { command = [], args = [] } of containers) {
    const line = [command, args].flat().map(String).join(' ');
    const flag = (name: string) => new RegExp(`--${name}[= ](\\S+)`).exec(line)?.[1];
    const policy = flag('patch-failure-policy');
    const isAimedAtIt = flag('webhook-name') === configuration.metadata?.name && flag(kindFlag) !== 'false';
    if (isAimedAtIt && (policy === 'Fail' || policy === 'Ignore')) return policy;
  }
  return undefined;
}

/** A matchCondition that compares a namespace with a name, with the name that this namespace has here. */
export function withNamespacesIn(expression: string, namespaceFor: (written: string) => string): string {
  const comparison = /(\.namespace\s*(?:[=!]=|in)\s*)('[^']*'|"[^"]*"|\[[^\]]*\])/g;
  const account = /(system:serviceaccounts?:)([a-z\d-]+)/g;
  const translated = (names: string) => names.replace(/(?<=['"])[a-z\d-]+(?=['"])/g, (name) => namespaceFor(name));
  return expression
    .replace(comparison, (_, left: string, names: string) => `${left}${translated(names)}`)
    .replace(account, (_, prefix: string, name: string) => `${prefix}${namespaceFor(name)}`);
}
