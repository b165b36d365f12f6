import type { V1APIGroup, V1APIResourceList } from '@kubernetes/client-node';
import { groupOf, isBuiltInGroup, isKubernetesOwn } from '../../input/kinds.js';
import { InputError } from '../../support/input-error.js';
import { didYouMean } from '../../support/suggest.js';
import { ignoring } from './api-error.js';
import type { Api } from './api.js';

interface Typed {
  apiVersion: string;
  kind: string;
}

export interface ServedKind {
  plural: string;
  namespaced: boolean;
  /** Where its objects live: without a namespace, all of them. A cluster-wide kind ignores the namespace. */
  collectionIn: (namespace?: string) => string;
}

const cache = new WeakMap<Api, Map<string, Promise<V1APIResourceList | undefined>>>();

async function resourcesOf(api: Api, object: Typed) {
  const { apiVersion } = object;
  if (!/^([a-z0-9][a-z0-9.-]*\/)?[a-z0-9]+$/.test(apiVersion))
    throw new InputError(`${JSON.stringify(apiVersion)} is not an apiVersion.`);
  const base = apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
  const known = cache.get(api) ?? new Map<string, Promise<V1APIResourceList | undefined>>();
  cache.set(api, known);
  const reading = known.get(base) ?? api.get<V1APIResourceList>(base).catch(ignoring(404));
  if (isBuiltInGroup(groupOf(object))) known.set(base, reading);
  const list = await reading.catch((error: unknown) => {
    known.delete(base);
    throw error;
  });
  return { base, resources: list?.resources.filter(({ name }) => !name.includes('/')) };
}

/** Nothing, if the cluster does not serve this kind in this version. */
export async function findKind(api: Api, object: Typed): Promise<ServedKind | undefined> {
  const { base, resources } = await resourcesOf(api, object);
  const resource = resources?.find(({ kind }) => kind === object.kind);
  if (!resource) return undefined;
  const { name, namespaced } = resource;
  return {
    plural: name,
    namespaced,
    collectionIn: (namespace) => `${base}${namespaced && namespace ? `/namespaces/${namespace}` : ''}/${name}`,
  };
}

/**
 * About a kind that is not served. `isAddOn` tells one that only waits for its CustomResourceDefinition from one that
 * is misspelt, or is in a version that this cluster does not have.
 */
export async function explainUnserved(api: Api, object: Typed): Promise<{ isAddOn: boolean; cause: string }> {
  const [{ apiVersion, kind }, group] = [object, groupOf(object)];
  const { resources = [] } = await resourcesOf(api, object);
  const served = group ? await api.get<V1APIGroup>(`/apis/${group}`).catch(ignoring(404)) : undefined;
  const others = served?.versions.map(({ groupVersion }) => groupVersion).filter((other) => other !== apiVersion) ?? [];
  const found = await Promise.all(others.map((other) => findKind(api, { apiVersion: other, kind })));
  const instead = others.find((_, index) => found[index]);
  const suggestion = didYouMean(
    kind,
    resources.map((other) => other.kind),
  );
  const isAddOn = !instead && !suggestion && (served ? !isKubernetesOwn(object) : group.includes('.'));
  const fix = instead
    ? ` Use ${instead}. For a Helm chart, give "helm template" the flags --kube-version and --api-versions.`
    : suggestion || (isAddOn ? ' Create its CustomResourceDefinition first.' : ' Check its apiVersion and kind.');
  return { isAddOn, cause: `Kubernetes ${api.version} does not serve ${kind} in ${apiVersion}.${fix}` };
}
