import type { V1APIGroup, V1APIGroupList, V1APIResource, V1APIResourceList } from '@kubernetes/client-node';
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

/** The same with its names. */
export interface NamedKind extends ServedKind, Typed {
  /** Empty for the core group. */
  group: string;
  pathOf: (name: string, namespace?: string) => string;
}

const cache = new WeakMap<Api, Map<string, Promise<V1APIResourceList | undefined>>>();

async function resourcesOf(api: Api, object: Typed, patienceMs?: number) {
  const { apiVersion } = object;
  if (!/^([a-z0-9][a-z0-9.-]*\/)?[a-z0-9]+$/.test(apiVersion))
    throw new InputError(`${JSON.stringify(apiVersion)} is not an apiVersion.`);
  const base = apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
  const known = cache.get(api) ?? new Map<string, Promise<V1APIResourceList | undefined>>();
  cache.set(api, known);
  const reading = known.get(base) ?? api.get<V1APIResourceList>(base, { patienceMs }).catch(ignoring(404));
  if (isBuiltInGroup(groupOf(object))) known.set(base, reading);
  const list = await reading.catch((error: unknown) => {
    known.delete(base);
    throw error;
  });
  return { base, resources: list?.resources.filter(({ name }) => !name.includes('/')) };
}

/** Nothing, if the cluster does not serve this kind in this version. */
export async function findKind(api: Api, object: Typed): Promise<NamedKind | undefined> {
  const { base, resources } = await resourcesOf(api, object);
  const resource = resources?.find(({ kind }) => kind === object.kind);
  return resource && kindOf(object.apiVersion, base, resource);
}

function kindOf(apiVersion: string, base: string, { name: plural, kind, namespaced }: V1APIResource): NamedKind {
  const collectionIn = (namespace?: string) =>
    `${base}${namespaced && namespace ? `/namespaces/${namespace}` : ''}/${plural}`;
  const pathOf = (name: string, namespace?: string) => `${collectionIn(namespace)}/${encodeURIComponent(name)}`;
  return { apiVersion, group: groupOf({ apiVersion }), kind, plural, namespaced, collectionIn, pathOf };
}

/** The kinds of the groups that `isMeant`, each with the words by which kubectl knows it. Preferred versions come first. */
async function servedKinds(api: Api, isMeant: (group: string) => boolean) {
  const { groups } = await api.get<V1APIGroupList>('/apis');
  const versions = groups.flatMap(({ preferredVersion, versions }) => [preferredVersion ?? [], versions].flat());
  const apiVersions = [...new Set(['v1', ...versions.map(({ groupVersion }) => groupVersion)])];
  const read = async (apiVersion: string) => {
    // The server of an aggregated group may be down, which kubectl ignores too.
    const type = { apiVersion, kind: '' };
    const reading = isBuiltInGroup(groupOf(type))
      ? resourcesOf(api, type)
      : resourcesOf(api, type, 500).catch(ignoring(503));
    const { base = '', resources = [] } = (await reading) ?? {};
    return resources.map((resource) => {
      const { name, singularName, kind, shortNames = [] } = resource;
      return {
        kind: kindOf(apiVersion, base, resource),
        words: [kind.toLowerCase(), name, singularName, ...shortNames],
      };
    });
  };
  return (await Promise.all(apiVersions.filter((apiVersion) => isMeant(groupOf({ apiVersion }))).map(read))).flat();
}

/**
 * What kubectl means by `deploy`, `ConfigMap`, `dnses.operator.openshift.io` or `jobs.v1.batch`. Kubernetes' common
 * groups come before all others, of which several may have such a kind.
 */
export async function kindsNamed(api: Api, typed: string): Promise<NamedKind[]> {
  const [word = '', ...rest] = typed.toLowerCase().split('.');
  const isNamed = ({ group, apiVersion }: NamedKind) =>
    rest.length === 0 ||
    [group, `${apiVersion.split('/').at(-1) ?? ''}.${group}`].some((one) => `${one}.`.startsWith(`${rest.join('.')}.`));
  for (const isBuiltIn of [true, false]) {
    const served = await servedKinds(api, (group) => isBuiltInGroup(group) === isBuiltIn);
    const found = served.flatMap(({ kind, words }) => (words.includes(word) && isNamed(kind) ? kind : []));
    const firsts = found.filter((one, index) => found.findIndex(({ group }) => group === one.group) === index);
    if (firsts.length > 0) return isBuiltIn ? firsts.slice(0, 1) : firsts;
  }
  return [];
}

export async function explainUnknownKind(api: Api, word: string): Promise<string> {
  const known = (await servedKinds(api, () => true)).map(({ kind }) => kind.kind.toLowerCase());
  const fix = didYouMean(word.toLowerCase(), known) || ' Create its CustomResourceDefinition first.';
  return `the cluster has no kind ${JSON.stringify(word.slice(0, 80))}.${fix}`;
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
