import type { V1APIResourceList } from '@kubernetes/client-node';
import { didYouMean } from '../../support/suggest.js';
import { ignoring } from './api-error.js';
import type { Api } from './api.js';

const cache = new WeakMap<Api, Map<string, V1APIResourceList>>();

/** Where objects of a kind live in a namespace. A cluster-wide kind is refused, as no namespace could confine it. */
export async function collectionOf(api: Api, apiVersion: string, kind: string, namespace: string): Promise<string> {
  if (!/^([a-z0-9][a-z0-9.-]*\/)?[a-z0-9]+$/.test(apiVersion))
    throw new Error(`${JSON.stringify(apiVersion)} is not an apiVersion.`);
  const base = apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
  const known = cache.get(api) ?? new Map<string, V1APIResourceList>();
  cache.set(api, known);
  const list = known.get(base) ?? (await api.get<V1APIResourceList>(base).catch(ignoring(404)));
  if (!list) throw new Error(`The cluster does not serve ${apiVersion}, so it cannot create a ${kind}.`);
  known.set(base, list);

  const resources = list.resources.filter(({ name }) => !name.includes('/'));
  const resource = resources.find((candidate) => candidate.kind === kind);
  if (!resource)
    throw new Error(
      `${apiVersion} has no kind ${kind}.${didYouMean(
        kind,
        resources.map((other) => other.kind),
      )}`,
    );
  if (!resource.namespaced)
    throw new Error(
      `A ${kind} is cluster-wide, and a scenario creates objects only in its own namespace. Leave it out.`,
    );
  return `${base}/namespaces/${namespace}/${resource.name}`;
}
