import { SERVING_CERTS } from '../../cluster/operators/container.js';
import { type JsonObject, objectsIn, valueAt } from '../../input/json.js';
import { groupOf, isA } from '../../input/kinds.js';
import type { KubeObject } from '../../input/objects.js';
import { withDefaultNamespace } from '../../input/release-namespace.js';

const RBAC = 'rbac.authorization.k8s.io';
const SUGGESTED_NAMESPACE = 'operatorframework.io/suggested-namespace';
const VIEW_NAMESPACES = { apiGroups: [''], resources: ['namespaces'], verbs: ['get', 'list', 'watch'] };
const OF_OLM = [
  'type',
  'generateName',
  'deploymentName',
  'containerPort',
  'targetPort',
  'webhookPath',
  'conversionCRDs',
];

const isVersion = (object: KubeObject) =>
  object.kind === 'ClusterServiceVersion' && groupOf(object) === 'operators.coreos.com';

/** The same objects, with what OLM would make of a bundle's ClusterServiceVersion in its place. */
export function unbundled(objects: readonly KubeObject[]): KubeObject[] {
  const [version] = objects.filter(isVersion);
  if (!version) return [...objects];
  const written = version.metadata?.namespace;
  const suggested = valueAt(version, ['metadata', 'annotations', SUGGESTED_NAMESPACE]) as string | undefined;
  const namespace = (written === 'placeholder' ? undefined : written) ?? suggested ?? 'operators';
  const listed = (...path: string[]) => objectsIn(valueAt(version, ['spec', ...path]));
  const watchesAll = listed('installModes').some(({ type, supported }) => type === 'AllNamespaces' && supported);
  const webhooks = listed('webhookdefinitions');

  const rolesOf = (field: string, kind: string, ...further: object[]) =>
    listed('install', 'spec', field).flatMap(({ serviceAccountName, rules }, index) => {
      const name = `${version.metadata?.name ?? ''}-${field.toLowerCase()}-${index}`;
      return rolesFor({ serviceAccountName, rules: [...objectsIn(rules), ...further] }, kind, name, namespace);
    });
  const made = [
    ...rolesOf('clusterPermissions', 'ClusterRole'),
    // OLM gives an operator its roles in each namespace that it watches. One that watches all may also see which there are.
    ...(watchesAll ? rolesOf('permissions', 'ClusterRole', VIEW_NAMESPACES) : rolesOf('permissions', 'Role')),
    ...listed('install', 'spec', 'deployments').flatMap((entry) => {
      const own = webhooks.filter(({ deploymentName }) => deploymentName === entry.name);
      const annotations = { 'olm.operatorNamespace': namespace, 'olm.targetNamespaces': watchesAll ? '' : namespace };
      return [deploymentOf(entry, annotations, own.length > 0), ...(own.length > 0 ? [serviceOf(entry, own)] : [])];
    }),
    ...webhooks.flatMap((webhook) => configurationOf(webhook, namespace)),
  ];
  const others = objects.filter((object) => object !== version);
  for (const object of others) addConversion(object, webhooks, namespace);
  return [...made, ...others].map((object) => withDefaultNamespace(object, namespace));
}

function rolesFor({ serviceAccountName, rules }: JsonObject, kind: string, name: string, namespace: string) {
  const account = { kind: 'ServiceAccount', name: String(serviceAccountName), namespace };
  const [apiVersion, roleRef] = [`${RBAC}/v1`, { apiGroup: RBAC, kind, name }];
  return [
    { apiVersion: 'v1', kind: account.kind, metadata: { name: account.name } },
    { apiVersion, kind, metadata: { name }, rules },
    { apiVersion, kind: `${kind}Binding`, metadata: { name }, roleRef, subjects: [account] },
  ];
}

function deploymentOf({ name, label, spec: written }: JsonObject, annotations: object, serves: boolean): KubeObject {
  const spec = structuredClone(written ?? {}) as { template?: { metadata?: JsonObject; spec?: JsonObject } };
  const { metadata = {}, spec: pod = {} } = spec.template ?? {};
  metadata.annotations = { ...(metadata.annotations as object), ...annotations };
  // OLM mounts the certificate twice, under two names.
  const mounts = [
    { name: 'apiservice-cert', mountPath: '/apiserver.local.config/certificates', file: 'apiserver' },
    { name: 'webhook-cert', mountPath: `/tmp/${SERVING_CERTS}`, file: 'tls' },
  ];
  for (const { file, ...mount } of serves ? mounts : []) {
    const items = ['crt', 'key'].map((end) => ({ key: `tls.${end}`, path: `${file}.${end}` }));
    const others = (list: unknown) =>
      objectsIn(list).filter((one) => one.name !== mount.name && one.mountPath !== mount.mountPath);
    const secret = { secretName: `${String(name)}-service-cert`, items };
    pod.volumes = [...others(pod.volumes), { name: mount.name, secret }];
    for (const container of objectsIn(pod.containers))
      container.volumeMounts = [...others(container.volumeMounts), mount];
  }
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: String(name), labels: label as Record<string, string> | undefined },
    spec: { ...spec, template: { metadata, spec: pod } },
  };
}

const portOf = ({ containerPort = 443 }: JsonObject) => Number(containerPort);

function serviceOf({ name, spec }: JsonObject, webhooks: readonly JsonObject[]): KubeObject {
  const ports = [...new Map(webhooks.map((webhook) => [portOf(webhook), webhook.targetPort]))].map(
    ([port, targetPort = port]) => ({ name: String(port), port, targetPort }),
  );
  const selector = valueAt(spec, ['selector', 'matchLabels']);
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: `${String(name)}-service` },
    spec: { selector, ports },
  };
}

function clientConfigOf(webhook: JsonObject, namespace: string): object {
  const name = `${String(webhook.deploymentName)}-service`;
  return { service: { namespace, name, port: portOf(webhook), path: webhook.webhookPath } };
}

function configurationOf(webhook: JsonObject, namespace: string): KubeObject[] {
  const [, type] = /^(Validating|Mutating)AdmissionWebhook$/.exec(String(webhook.type)) ?? [];
  if (!type) return [];
  const name = String(webhook.generateName);
  const fields = Object.fromEntries(Object.entries(webhook).filter(([field]) => !OF_OLM.includes(field)));
  return [
    {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: `${type}WebhookConfiguration`,
      metadata: { name },
      webhooks: [{ ...fields, name, clientConfig: clientConfigOf(webhook, namespace) }],
    },
  ];
}

function addConversion(object: KubeObject, webhooks: readonly JsonObject[], namespace: string): void {
  const webhook = webhooks.find(({ conversionCRDs }) =>
    [conversionCRDs ?? []].flat().includes(object.metadata?.name ?? ''),
  );
  if (!webhook || !isA(object, 'CustomResourceDefinition')) return;
  const [clientConfig, conversionReviewVersions] = [
    clientConfigOf(webhook, namespace),
    webhook.admissionReviewVersions,
  ];
  const conversion = { strategy: 'Webhook', webhook: { clientConfig, conversionReviewVersions } };
  object.spec = { ...(object.spec as object), conversion };
}
