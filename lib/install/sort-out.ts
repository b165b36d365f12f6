import type { Api } from '../kube/client/api.js';
import { explainUnserved, findKind } from '../kube/client/discovery.js';
import { valueAt } from '../input/json.js';
import { defines, isA, isKnownClusterWide, listOf, titleOf } from '../input/kinds.js';
import type { KubeObject } from '../input/objects.js';
import { podSpecOf } from '../input/pod-spec.js';
import { InputError } from '../support/input-error.js';
import { actsBeyondNamespace } from './shared-cluster.js';
import { servedVersionsOf } from './served.js';
import { isWebhookConfiguration } from './webhooks.js';

/** Each completes "Left out, as …". */
const WHY = {
  shared: 'a scenario creates no cluster-wide object on an existing cluster',
  definition: 'their CustomResourceDefinitions are left out',
  beyond: "they would act beyond the scenario's namespace on an existing cluster",
  backend: 'the API server could not reach their backend here, and would then refuse requests',
  unserved: 'the cluster has no CustomResourceDefinition for them',
};

export interface Wanted {
  object: KubeObject;
  isClusterWide: boolean;
  /** Its definition came from the scenario, and not from the cluster. */
  isOwnKind: boolean;
}

export interface Situation {
  api: Api;
  isShared: boolean;
  hasRealNodes: boolean;
  /** Whether a stand-in answers for admission webhooks. */
  servesWebhooks?: boolean;
  /** All the CustomResourceDefinitions that the scenario has asked for, those among these objects too. */
  definitions: readonly KubeObject[];
}

/** Which objects are to be created, with remarks about the rest. It only reads, and throws for what cannot work. */
export async function sortOut(
  objects: readonly KubeObject[],
  situation: Situation,
): Promise<{ wanted: Wanted[]; remarks: string[] }> {
  const given = objects.filter((object) => !isA(object, 'Namespace'));
  const outcomes = await Promise.all(given.map((object) => outcomeOf(object, objects.length === 1, situation)));
  const remarks = Object.values(WHY).flatMap((why) => {
    const left = given.filter((_, index) => outcomes[index] === why);
    return left.length > 0 ? `Left out, as ${why}: ${listOf(left)}.` : [];
  });
  return { wanted: outcomes.filter((outcome) => typeof outcome !== 'string'), remarks };
}

/** What is refused when it is all that was asked for is only left out of a whole chart. */
async function outcomeOf(object: KubeObject, isAlone: boolean, situation: Situation): Promise<Wanted | string> {
  const { api, isShared, definitions } = situation;
  if (isShared && isA(object, 'DeviceTaintRule'))
    throw new InputError(
      `${titleOf(object)} could taint other people's devices and evict their pods, so it is not created on an existing cluster. Leave it out, and taint a simulated device with the step taintDevice or with device.taint().`,
    );
  if (isShared && isKnownClusterWide(object)) return WHY.shared;
  if (isShared && !isAlone && actsBeyondNamespace(object)) return WHY.beyond;
  if (isA(object, 'APIService') || (isWebhookConfiguration(object) && !situation.servesWebhooks)) return WHY.backend;
  const definition = definitions.find((candidate) => defines(candidate, object));
  // If a shared cluster serves the kind too, then it has an operator that would act on it.
  if (definition && isShared) return WHY.definition;
  if (definition) {
    checkVersion(object, definition);
    return { object, isClusterWide: valueAt(definition, ['spec', 'scope']) === 'Cluster', isOwnKind: true };
  }

  const served = await findKind(api, object);
  if (served)
    return isShared && !served.namespaced
      ? WHY.shared
      : { object, isClusterWide: !served.namespaced, isOwnKind: false };
  const { isAddOn, cause } = await explainUnserved(api, object);
  if (isAddOn && !isAlone && !podSpecOf(object)) return WHY.unserved;
  throw new InputError(`${titleOf(object)} cannot be created: ${cause}`);
}

function checkVersion(object: KubeObject, definition: KubeObject): void {
  const versions = servedVersionsOf(definition);
  if (versions.length > 0 && !versions.includes(object.apiVersion))
    throw new InputError(
      `${titleOf(object)} cannot be created: its CustomResourceDefinition does not serve ${object.apiVersion}. Use ${versions.join(' or ')}.`,
    );
}
