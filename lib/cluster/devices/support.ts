import { ignoring } from '../../kube/client/api-error.js';
import type { Api } from '../../kube/client/api.js';
import { type DeviceApi, deviceApiOf } from '../../kube/device-api.js';
import { markerOf } from '../../kube/marks.js';
import { collectionOf } from '../../kube/undo/device-objects.js';
import { atLeast } from '../../model/kubernetes/version.js';
import type { Cluster } from '../cluster.js';
import { missingPermissions, ROLES } from '../existing/permissions.js';
import { DEVICE_TAINTS_SINCE, whyRulesAreUnsafe } from './gates.js';
import { sliceSpec, type StoredSlice, taintsInSlice } from './manifests.js';

/** Whether a cluster can have simulated devices. It changes nothing. */
export async function deviceSupportOf(
  { api, kind, workers }: Cluster,
  run: string,
): Promise<Pick<Cluster, 'devices' | 'whyNoDevices'>> {
  const no = (whyNoDevices: string) => ({ whyNoDevices });
  if (!atLeast(api.version, DEVICE_TAINTS_SINCE)) return no('came with Kubernetes 1.33');
  if (workers) return no('evictest simulates only on simulated nodes. Add --simulated-nodes');
  const devices = await deviceApiOf(api);
  if (!devices) return no('this cluster cannot have: it does not serve resource.k8s.io');
  const missing = kind === 'existing' ? await missingPermissions(api, ROLES['evictest-devices']) : [];
  if (missing.length > 0)
    return no(
      `take the permission to ${missing.join(', ')}. The role evictest-devices in docs/clusterrole.yaml grants that`,
    );
  if (!(await keepsTaints(api, devices, markerOf(run))))
    return no('this cluster does not store: its feature gate DRADeviceTaints is off');
  // On a cluster of the run's own, only the user can have turned the rules on.
  const isUnsafe = kind === 'existing' && whyRulesAreUnsafe(api.version) !== undefined;
  return { devices: isUnsafe ? { ...devices, rules: undefined } : devices };
}

/** With the gate off, the API server drops a slice's taints without a word. */
async function keepsTaints(api: Api, devices: DeviceApi, name: string): Promise<boolean> {
  const taints = new Map([['probe', [{ key: 'probe', effect: 'NoSchedule' as const }]]]);
  const slice = { metadata: { name }, spec: sliceSpec(devices, { driver: name, node: name, generation: 1, taints }) };
  const stored = await api
    .create<StoredSlice>(collectionOf(devices, 'ResourceSlice') ?? '', slice, { query: { dryRun: 'All' } })
    .catch(ignoring(404));
  return !!stored && !!taintsInSlice(stored).get('probe')?.length;
}
