import type {
  AllocatedDevice,
  ClaimEntry,
  DeviceTaint,
  SliceEntry,
  TaintRuleEntry,
} from '../../model/history/device-entries.js';
import type { PodTraits } from '../../model/history/object-entries.js';
import type { DeviceId } from '../../model/kubernetes/device.js';
import type { Toleration } from '../../model/kubernetes/toleration.js';
import type { Pod } from '../objects.js';

// Every version of resource.k8s.io since 1.33 is read here. They differ in `basic` and `exactly`.

export interface DeviceObject {
  metadata: {
    name: string;
    namespace?: string;
    uid: string;
    resourceVersion: string;
    creationTimestamp?: string;
    annotations?: Record<string, string>;
    managedFields?: { time?: string }[];
  };
}

interface ServedTaint {
  key: string;
  value?: string;
  effect: string;
  timeAdded?: string;
}

interface Slice extends DeviceObject {
  spec: {
    driver: string;
    nodeName?: string;
    pool: { name: string; generation?: number };
    devices?: { name: string; taints?: ServedTaint[]; basic?: { taints?: ServedTaint[] } }[] | null;
  };
}

interface Rule extends DeviceObject {
  spec: {
    deviceSelector?: Partial<DeviceId> & { deviceClassName?: string; selectors?: unknown[] };
    taint: ServedTaint;
  };
}

interface Request {
  name: string;
  deviceClassName?: string;
  tolerations?: Toleration[];
  exactly?: Pick<Request, 'deviceClassName' | 'tolerations'>;
  firstAvailable?: Request[];
}

interface Claim extends DeviceObject {
  spec?: { devices?: { requests?: Request[] | null } };
  status?: {
    allocation?: { devices?: { results?: (DeviceId & { request: string; tolerations?: Toleration[] })[] } };
    reservedFor?: { apiGroup?: string; resource: string; name: string; uid: string }[];
  };
}

/** Gives a time of the cluster's wall clock on the history's clock, if the two are on one machine. */
export type WallClock = (epochMs: number) => number | undefined;

export function stateOfSlice(object: DeviceObject, clock: WallClock): Omit<SliceEntry, 'at'> {
  const { driver, nodeName, pool, devices } = (object as Slice).spec;
  return {
    type: 'slice',
    name: object.metadata.name,
    driver,
    pool: pool.name,
    generation: pool.generation ?? 0,
    node: nodeName,
    devices: (devices ?? []).map((device) => {
      const taints = (device.taints ?? device.basic?.taints ?? []).flatMap((one) => taintOf(one, object, clock) ?? []);
      return { name: device.name, ...(taints.length > 0 && { taints }) };
    }),
  };
}

export function stateOfRule(object: DeviceObject, clock: WallClock): Omit<TaintRuleEntry, 'at'> {
  const { deviceSelector, taint } = (object as Rule).spec;
  const { driver, pool, device, deviceClassName, selectors = [] } = deviceSelector ?? {};
  const byAttributes = deviceClassName !== undefined || selectors.length > 0 || undefined;
  const className = selectors.length === 0 ? deviceClassName : undefined;
  return {
    type: 'taint-rule',
    name: object.metadata.name,
    selector: deviceSelector && { driver, pool, device, byAttributes, className },
    taint: taintOf(taint, object, clock),
  };
}

export function stateOfClaim({ metadata, spec, status }: Claim): Omit<ClaimEntry, 'at'> {
  const requests = spec?.devices?.requests ?? [];
  const devices = (status?.allocation?.devices?.results ?? []).map((result): AllocatedDevice => {
    const { driver, pool, device, tolerations: allocated = [] } = result;
    const [name, alternative] = result.request.split('/');
    const main = requests.find((request) => request.name === name);
    const request = main?.firstAvailable?.find((one) => one.name === alternative) ?? main?.exactly ?? main;
    const requested = request?.tolerations ?? [];
    // The scheduler only copies. Whoever writes other tolerations into an allocation means them.
    const isMissing = allocated.length === 0 && requested.length > 0;
    return {
      driver,
      pool,
      device,
      ...(request?.deviceClassName && { className: request.deviceClassName }),
      ...(isMissing ? { tolerations: requested, allocatedTolerations: [] } : { tolerations: allocated }),
    };
  });
  const consumers = (group: string, plural: string) =>
    status?.reservedFor?.filter(({ apiGroup = '', resource }) => apiGroup === group && resource === plural) ?? [];
  const groups = consumers('scheduling.k8s.io', 'podgroups');
  const { name, namespace = '', annotations = {} } = metadata;
  return {
    type: 'claim',
    name,
    namespace,
    devices,
    reservedFor: consumers('', 'pods').map(({ uid }) => uid),
    ...(groups.length > 0 && { reservedForGroups: groups.map((group) => group.name) }),
    ...('resource.kubernetes.io/extended-resource-claim' in annotations && { forExtendedResource: true }),
  };
}

/** Nothing, unless the pod is in a PodGroup and has claims. A claim from a template gets its name in the status. */
export function groupOf({ spec, status }: Pod): PodTraits['group'] {
  const name = (spec as { schedulingGroup?: { podGroupName?: string } } | undefined)?.schedulingGroup?.podGroupName;
  const references = [...(spec?.resourceClaims ?? []), ...(status?.resourceClaimStatuses ?? [])];
  const claims = references.flatMap(({ resourceClaimName }) => resourceClaimName ?? []);
  return name && claims.length > 0 ? { name, claims } : undefined;
}

/** The API says that every other effect is to be taken as none. */
function taintOf(taint: ServedTaint, { metadata }: DeviceObject, clock: WallClock): DeviceTaint | undefined {
  const { key, value, effect, timeAdded } = taint;
  if (effect !== 'NoExecute' && effect !== 'NoSchedule') return undefined;
  const added = Date.parse(timeAdded ?? '');
  if (Number.isNaN(added)) return { key, value, effect };
  const writes = metadata.managedFields?.flatMap(({ time }) => (time ? Date.parse(time) : [])) ?? [];
  const ageMs = writes.length > 0 ? Math.max(...writes) - added : undefined;
  return { key, value, effect, timeAdded, ageMs, addedAt: clock(added) };
}
