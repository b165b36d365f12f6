import type { KubeObject } from '../../input/objects.js';
import type { Api } from './api.js';

/** The objects of one of Kubernetes' own kinds, each with that kind. With no namespace, those of all. */
export async function listKind(
  api: Api,
  { apiVersion, kind }: Pick<KubeObject, 'apiVersion' | 'kind'>,
  namespace?: string,
  signal?: AbortSignal,
): Promise<KubeObject[]> {
  const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
  const within = namespace === undefined ? '' : `/namespaces/${encodeURIComponent(namespace)}`;
  const plural = kind.toLowerCase() + (kind.endsWith('s') ? 'es' : 's');
  const { items } = await api.list<object>(`${root}${within}/${plural}`, {}, { signal });
  return items.map((item) => ({ ...item, apiVersion, kind }));
}
