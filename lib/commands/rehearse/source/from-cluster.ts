import { COPIED_KINDS } from '../../../cluster/existing/copied-kinds.js';
import { isKnownClusterWide } from '../../../input/kinds.js';
import { ApiError, hasStatus } from '../../../kube/client/api-error.js';
import { Api } from '../../../kube/client/api.js';
import { listKind } from '../../../kube/client/list-kind.js';
import { InputError } from '../../../support/input-error.js';
import type { Item, Source } from './source.js';

interface Access {
  kubeconfig: string;
  context?: string;
  /** It is read by itself where the user may not read all namespaces. */
  namespace?: string;
}

const ESSENTIAL = ['Node', 'Pod'];

/** It sends nothing but lists. */
export async function readCluster({ kubeconfig, context, namespace }: Access): Promise<Source> {
  const api = await Api.connect({ kubeconfig, context });
  const [unread, narrowed] = [new Map<string, string>(), new Set<string>()];
  const read = async (type: (typeof COPIED_KINDS)[number]): Promise<Item[]> => {
    try {
      const objects = await listKind(api, type).catch((error: unknown) => {
        if (!hasStatus(error, 403) || !namespace || isKnownClusterWide(type)) throw error;
        narrowed.add(type.kind);
        return listKind(api, type, namespace);
      });
      return objects.map((object) => ({ object, place: {}, isStored: true }));
    } catch (error) {
      if (!(error instanceof ApiError) || error.status === 401 || !error.status) throw error;
      const cause = error.status === 403 ? 'this user may not list them' : `the API server answers ${error.status}`;
      if (ESSENTIAL.includes(type.kind))
        throw new InputError(`The ${type.plural} cannot be copied: ${cause}. Ask for the role evictest-rehearse.`);
      unread.set(type.kind, cause);
      return [];
    }
  };
  try {
    const items = (await Promise.all(COPIED_KINDS.map(read))).flat();
    return { items, unread, lacksOtherPods: narrowed.has('Pod'), version: api.version, remarks: [] };
  } finally {
    api.close();
  }
}
