import type { Wiring } from '../cluster.js';

/** kind's configuration, in JSON. */
export function kindConfig({ relay, quickNodeFailure }: Wiring, workers: number): string {
  const flags = {
    // With no lease to wait out, a restarted controller is back in seconds.
    ...(relay && { 'kube-api-content-type': 'application/json', 'leader-elect': 'false' }),
    ...(quickNodeFailure && {
      'node-monitor-grace-period': '12s',
      'node-monitor-period': '1s',
      'node-eviction-rate': '10',
    }),
  };
  const listed = Object.entries(flags).map(([name, value]) => ({ name, value }));
  // kind applies the one whose apiVersion it emits, which depends on its release and on Kubernetes'.
  const controllerPatches = Object.entries({ v1beta2: flags, v1beta3: flags, v1beta4: listed }).map(
    ([version, extraArgs]) => {
      return {
        apiVersion: `kubeadm.k8s.io/${version}`,
        kind: 'ClusterConfiguration',
        controllerManager: { extraArgs },
      };
    },
  );
  const patches = [
    ...(listed.length > 0 ? controllerPatches : []),
    // A kubelet renews its lease at a quarter of this, which must stay well under the grace period.
    ...(quickNodeFailure ? [{ kind: 'KubeletConfiguration', nodeLeaseDurationSeconds: 8 }] : []),
  ];
  return JSON.stringify({
    kind: 'Cluster',
    apiVersion: 'kind.x-k8s.io/v1alpha4',
    nodes: [{ role: 'control-plane' }, ...Array.from({ length: workers }, () => ({ role: 'worker' }))],
    kubeadmConfigPatches: patches.map((patch) => JSON.stringify(patch)),
  });
}
