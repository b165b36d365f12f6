import type { V1Container, V1Pod, V1PodSpec } from '@kubernetes/client-node';
import type { Placement } from '../model/kubernetes/placement.js';
import { parseQuantity, type Resources } from '../model/kubernetes/resources.js';
import { requirementsOf } from '../model/kubernetes/selector.js';
import { SCENARIO_LABEL } from './marks.js';

export function amountsOf(quantities: Record<string, string> = {}): Resources {
  return Object.fromEntries(Object.entries(quantities).map(([name, quantity]) => [name, parseQuantity(quantity)]));
}

/** What a pod's spec, as the server has it, requires of a node. */
export function placementOf(spec?: V1PodSpec): Placement {
  const [nodeAffinity, podAntiAffinity] = [spec?.affinity?.nodeAffinity, spec?.affinity?.podAntiAffinity];
  const requests = spec ? requestsOf(spec) : {};
  return {
    nodeSelector: spec?.nodeSelector,
    nodeAffinity: nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms,
    antiAffinity: podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution
      ?.filter(({ namespaceSelector }) =>
        requirementsOf(namespaceSelector ?? {}).every(({ key }) => key === SCENARIO_LABEL),
      )
      .map(({ labelSelector, topologyKey, namespaces, namespaceSelector }) => ({
        labelSelector,
        topologyKey,
        ...(namespaceSelector ? { namespaces: 'all' as const } : namespaces?.length && { namespaces }),
      })),
    mustSpread:
      spec?.topologySpreadConstraints?.some((one) => one.whenUnsatisfiable === 'DoNotSchedule') === true || undefined,
    isSteered: (spec && isSteered(spec)) || undefined,
    hasSchedulingGates: spec?.schedulingGates?.length ? true : undefined,
    requests: Object.keys(requests).length > 0 ? requests : undefined,
  };
}

/** The names of its PersistentVolumeClaims, with those that are made for its ephemeral volumes. */
export function claimNamesOf({ metadata, spec }: V1Pod): string[] {
  return (spec?.volumes ?? []).flatMap(({ name, persistentVolumeClaim, ephemeral }) =>
    ephemeral ? `${metadata?.name ?? ''}-${name}` : (persistentVolumeClaim?.claimName ?? []),
  );
}

function isSteered({ affinity, topologySpreadConstraints, volumes, resourceClaims }: V1PodSpec): boolean {
  return [
    affinity?.nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution,
    ...[affinity?.podAffinity, affinity?.podAntiAffinity].flatMap((terms) => [
      terms?.requiredDuringSchedulingIgnoredDuringExecution,
      terms?.preferredDuringSchedulingIgnoredDuringExecution,
    ]),
    topologySpreadConstraints,
    volumes?.filter(({ persistentVolumeClaim }) => persistentVolumeClaim),
    resourceClaims,
  ].some((list) => list?.length);
}

/** As the scheduler counts: containers and sidecars run together, and each init container beside the sidecars before it. */
function requestsOf({ containers, initContainers = [], resources, overhead }: V1PodSpec): Resources {
  const sum = (a: number, b: number) => a + b;
  const own = (container: V1Container) => amountsOf(container.resources?.requests);
  let [sidecars, peak]: [Resources, Resources] = [{}, {}];
  for (const container of initContainers) {
    const together = merge(sum, sidecars, own(container));
    if (container.restartPolicy === 'Always') sidecars = together;
    peak = merge(Math.max, peak, together);
  }
  const most = merge(Math.max, peak, merge(sum, sidecars, ...containers.map(own)));
  return merge(sum, { ...most, ...amountsOf(resources?.requests) }, amountsOf(overhead));
}

function merge(combine: (a: number, b: number) => number, ...all: Resources[]): Resources {
  const merged: Resources = {};
  for (const [name, amount] of all.flatMap((one) => Object.entries(one)))
    merged[name] = combine(merged[name] ?? 0, amount);
  return merged;
}
