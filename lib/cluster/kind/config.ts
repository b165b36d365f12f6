import { InputError } from '../../support/input-error.js';
import type { Wiring } from '../cluster.js';
import { flagsForGates, heartbeatFor } from '../flags/consequences.js';
import { splitFlag, valueOfFlag } from '../flags/flag.js';
import { mergeFlags, usersFlags } from '../flags/merge.js';
import { FLAG_LISTS, type FlagList } from '../flags/options.js';
import { QUICK_AUTOSCALERS, QUICK_VOLUMES } from '../flags/tuning.js';
import { Mounts } from './mounts.js';

/** kubeadm's name for each program. */
const COMPONENTS: Record<FlagList, string> = {
  apiServerFlags: 'apiServer',
  controllerManagerFlags: 'controllerManager',
  schedulerFlags: 'scheduler',
};

function ourControllerFlags({ relay, quickNodeFailure }: Wiring): string[] {
  return [
    QUICK_AUTOSCALERS,
    ...QUICK_VOLUMES,
    // With no lease to wait out, a restarted controller is back in seconds.
    ...(relay ? ['--kube-api-content-type=application/json', '--leader-elect=false'] : []),
    ...(quickNodeFailure
      ? ['--node-monitor-grace-period=12s', '--node-monitor-period=1s', '--node-eviction-rate=10']
      : []),
  ];
}

/** Workers can join only with `bootstrapsigner`, which `*` does not include. kubeadm's own list has these two. */
function withBootstrapControllers(flags: string[]): string[] {
  const listed = valueOfFlag(flags, 'controllers')?.split(',');
  if (!listed) return flags;
  if (listed.some((name) => /^-bootstrap(signer|-signer-controller)$/.test(name)))
    throw new InputError(
      '--controllers turns off bootstrapsigner, and no worker can join kind without it. Leave it on.',
    );
  const all = new Set([...listed, 'bootstrapsigner', ...(listed.includes('*') ? ['tokencleaner'] : [])]);
  return flags.map((flag) => (splitFlag(flag).name === 'controllers' ? `--controllers=${[...all].join()}` : flag));
}

/** Nothing, where a kubelet's usual one will do. */
export function heartbeatOnKind(wiring: Wiring): number | undefined {
  return heartbeatFor(wiring, wiring.quickNodeFailure ? 2000 : undefined);
}

function extraArgsOf(list: FlagList, flags: readonly string[]): { name: string; value: string }[] {
  const args = flags.map(splitFlag).map(({ name, value = 'true' }) => ({ name, value }));
  const repeated = args.find(({ name }, index) => args.findIndex((other) => other.name === name) < index);
  if (repeated)
    throw new InputError(
      `${list} has --${repeated.name} twice, and kind takes each flag once. Join its values with commas, or keep one.`,
    );
  return args;
}

/** kind's configuration, in JSON. */
export function kindConfig(wiring: Wiring, workers: number, version: string): string {
  const ours: Record<FlagList, string[]> = {
    apiServerFlags: flagsForGates(wiring, version),
    controllerManagerFlags: ourControllerFlags(wiring),
    schedulerFlags: [],
  };
  const mounts = new Mounts();
  const components = FLAG_LISTS.flatMap((list) => {
    const merged = mergeFlags(ours[list], usersFlags(wiring, list));
    const { flags, extraVolumes } = mounts.add(withBootstrapControllers(merged));
    return flags.length > 0 ? { component: COMPONENTS[list], args: extraArgsOf(list, flags), extraVolumes } : [];
  });
  // kind applies the one whose apiVersion it emits, which depends on its release and on Kubernetes'.
  const programPatches = ['v1beta2', 'v1beta3', 'v1beta4'].map((format) => ({
    apiVersion: `kubeadm.k8s.io/${format}`,
    kind: 'ClusterConfiguration',
    ...Object.fromEntries(
      components.map(({ component, args, extraVolumes }) => {
        const extraArgs = format === 'v1beta4' ? args : Object.fromEntries(args.map((arg) => [arg.name, arg.value]));
        return [component, { extraArgs, ...(extraVolumes.length > 0 && { extraVolumes }) }];
      }),
    ),
  }));
  // A kubelet renews its lease at a quarter of this, which must stay well under the grace period.
  const leaseSeconds = Math.floor((heartbeatOnKind(wiring) ?? 0) / 250);
  const patches = [
    ...(components.length > 0 ? programPatches : []),
    ...(leaseSeconds ? [{ kind: 'KubeletConfiguration', nodeLeaseDurationSeconds: leaseSeconds }] : []),
  ];
  return JSON.stringify({
    kind: 'Cluster',
    apiVersion: 'kind.x-k8s.io/v1alpha4',
    // These reach the kubelets too.
    featureGates: wiring.featureGates,
    nodes: [
      { role: 'control-plane', extraMounts: mounts.ofNode },
      ...Array.from({ length: workers }, () => ({ role: 'worker' })),
    ],
    kubeadmConfigPatches: patches.map((patch) => JSON.stringify(patch)),
  });
}
