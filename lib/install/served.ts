import type { Api } from '../kube/client/api.js';
import { findKind, type ServedKind } from '../kube/client/discovery.js';
import { objectsIn, valueAt } from '../input/json.js';
import { titleOf } from '../input/kinds.js';
import type { KubeObject } from '../input/objects.js';
import { sleep } from '../support/clock.js';
import { InputError } from '../support/input-error.js';

/** How long the API server may take to serve a new kind. */
export const SERVED_MS = 90_000;

/** The apiVersions that a CustomResourceDefinition serves. An old one has no list. */
export function servedVersionsOf(definition: KubeObject): string[] {
  return objectsIn(valueAt(definition, ['spec', 'versions']))
    .filter(({ served }) => served)
    .map(({ name }) => `${String(valueAt(definition, ['spec', 'group']))}/${String(name)}`);
}

/** A kind is served once the API server has worked through the new definitions, which takes seconds for large ones. */
export async function onceServed(
  { api, signal }: { api: Api; signal: AbortSignal },
  object: KubeObject,
  hasTime: () => boolean,
): Promise<ServedKind> {
  while (hasTime()) {
    const served = await findKind(api, object);
    if (served) return served;
    await sleep(100, signal);
  }
  throw new InputError(
    `${titleOf(object)} cannot be created: the API server has not begun to serve its kind in ${SERVED_MS / 1000} s. Check that no two CustomResourceDefinitions use the same names.`,
  );
}
