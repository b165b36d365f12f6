import { existsSync } from 'node:fs';
import type { Account } from '../../cluster/operators/container.js';
import type { Operator } from '../../cluster/operators/operator.js';
import { chartOf } from '../../input/chart.js';
import { type JsonObject, objectsIn, valueAt } from '../../input/json.js';
import { groupOf, isA, titleOf } from '../../input/kinds.js';
import type { KubeObject } from '../../input/objects.js';
import { podSpecOf } from '../../input/pod-spec.js';
import { InputError } from '../../support/input-error.js';
import { didYouMean } from '../../support/suggest.js';
import { readSetup } from '../setup.js';
import { unbundled } from './bundle.js';

const RENDER = 'For a Helm chart or a kustomization, name what "helm template" or "kubectl kustomize" prints.';

/** What an operator ships. */
export interface Shipped {
  /** With its Deployment, and a Namespace for each that they use. */
  objects: KubeObject[];
  deployment: KubeObject;
  /** The one in that Deployment that is the operator. */
  container: JsonObject;
}

export function namespaceOf({ metadata }: KubeObject): string {
  return metadata?.namespace || 'default';
}

export function accountOf({ deployment }: Shipped): Account {
  const { serviceAccountName, serviceAccount } = podSpecOf(deployment) ?? {};
  return { namespace: namespaceOf(deployment), name: (serviceAccountName ?? serviceAccount ?? 'default') as string };
}

/** Equal for two manifests of one object. */
export function keyOf(object: KubeObject): string {
  return `${groupOf(object)} ${namespaceOf(object)} ${titleOf(object)}`;
}

/** Of several manifests of one object, the last. */
export function lastOfEach(objects: readonly KubeObject[]): KubeObject[] {
  return [...new Map(objects.map((object, index) => [object.metadata?.name ? keyOf(object) : index, object])).values()];
}

/** Reads an operator's `install`, if it has one. It needs no cluster. */
export function readInstall({ name, install }: Pick<Operator, 'name' | 'install'>): Shipped | undefined {
  if (!install) return undefined;
  const refuse = (cause: string) => new InputError(`The "install" of the operator ${name} ${cause}`);
  const written = install.paths.flatMap((path) => {
    if (existsSync(`${path}/Chart.yaml`)) throw refuse(`names the chart ${path}. ${RENDER}`);
    const objects = readSetup([path]);
    const twice = objects.find((one) => isA(one, 'Deployment') && !lastOfEach(objects).includes(one));
    if (twice) throw refuse(`has ${titleOf(twice)} twice in ${path}. Name only the files that you apply. ${RENDER}`);
    return objects;
  });
  const { objects } = chartOf(lastOfEach(unbundled(written)));

  const deployments = objects.filter((object) => isA(object, 'Deployment'));
  const names = deployments.map(({ metadata }) => metadata?.name ?? '');
  if (names.length === 0) throw refuse(`has no Deployment. Add the file that has it, or use "setup". ${RENDER}`);
  const deployment =
    deployments[names.length === 1 && !install.deployment ? 0 : names.indexOf(install.deployment ?? name)];
  if (!deployment)
    throw refuse(
      install.deployment
        ? `has no Deployment ${JSON.stringify(install.deployment)}.${didYouMean(install.deployment, names) || ` It has ${names.join(', ')}.`}`
        : `has several Deployments: ${names.join(', ')}. Say which is the operator, as in "deployment: ${names[0] ?? ''}".`,
    );
  const container = containerOf(deployment);
  if (!container) throw refuse(`has ${titleOf(deployment)} with no container. ${RENDER}`);

  const namespaces = objects.flatMap(({ metadata }) => metadata?.namespace || []);
  const implied = namespaces.map((one) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: one } }));
  return { objects: lastOfEach([...implied, ...objects]), deployment, container };
}

/** The one that kubectl would choose, unless that is the proxy which Kubebuilder used to put first. */
function containerOf(deployment: KubeObject): JsonObject | undefined {
  const containers = objectsIn(podSpecOf(deployment)?.containers);
  const annotations = ['spec', 'template', 'metadata', 'annotations'];
  const named = valueAt(deployment, [...annotations, 'kubectl.kubernetes.io/default-container']) ?? 'manager';
  return containers.find(({ name }) => name === named) ?? containers.find(({ name }) => name !== 'kube-rbac-proxy');
}
