import { splitFlag } from './flag.js';

/**
 * The flags of Kubernetes 1.18 to 1.34 that only change how the cluster treats its objects. None names a path, an
 * address, a port or a cloud, and none changes who can log in. A flag that is not known here is never taken to be safe.
 */
const TUNING = {
  everyProgram: `
    contention-profiling emulated-version enable-garbage-collector feature-gates http2-max-streams-per-connection
    kube-api-burst kube-api-content-type kube-api-qps leader-elect leader-elect-lease-duration
    leader-elect-renew-deadline leader-elect-resource-lock leader-elect-resource-name leader-elect-resource-namespace
    leader-elect-retry-period log-flush-frequency logging-format profiling
    service-cluster-ip-range v vmodule`,
  apiServer: `
    allow-privileged authorization-mode default-not-ready-toleration-seconds default-unreachable-toleration-seconds
    default-watch-cache-size delete-collection-workers disable-admission-plugins emulation-forward-compatible
    enable-admission-plugins enable-priority-and-fairness etcd-compaction-interval event-ttl goaway-chance
    kubelet-timeout lease-reuse-duration-seconds max-connection-bytes-per-sec max-mutating-requests-inflight
    max-requests-inflight min-request-timeout request-timeout runtime-config
    runtime-config-emulation-forward-compatible service-account-extend-token-expiration service-account-lookup
    service-account-max-token-expiration service-node-port-range shutdown-delay-duration storage-media-type watch-cache
    watch-cache-sizes`,
  controllerManager: `
    allocate-node-cidrs attach-detach-reconcile-sync-period cluster-cidr controller-start-interval controllers
    deployment-controller-sync-period disable-attach-detach-reconcile-sync disable-force-detach-on-timeout
    enable-dynamic-provisioning enable-taint-manager endpoint-updates-batch-period endpointslice-updates-batch-period
    horizontal-pod-autoscaler-cpu-initialization-period horizontal-pod-autoscaler-downscale-stabilization
    horizontal-pod-autoscaler-initial-readiness-delay horizontal-pod-autoscaler-sync-period
    horizontal-pod-autoscaler-tolerance large-cluster-size-threshold max-endpoints-per-slice min-resync-period
    namespace-sync-period node-cidr-mask-size node-eviction-rate node-monitor-grace-period node-monitor-period
    node-startup-grace-period pod-eviction-timeout pvclaimbinder-sync-period resource-quota-sync-period
    secondary-node-eviction-rate terminated-pod-gc-threshold unhealthy-zone-threshold use-service-account-credentials`,
  scheduler: `
    algorithm-provider hard-pod-affinity-symmetric-weight pod-max-in-unschedulable-pods-duration scheduler-name`,
};
const NAMES = new Set(Object.values(TUNING).flatMap((names) => names.trim().split(/\s+/)));
/** Each controller has such a flag for its number of workers. */
const WORKERS = /^concurrent-[a-z-]+-syncs$/;

/** By default, an autoscaler first acts 15 s after it was created. */
export const QUICK_AUTOSCALERS = '--horizontal-pod-autoscaler-sync-period=1s';

export const QUICK_VOLUMES = [
  // A binder that sees a claim just before its volume would try again only after 15 s.
  '--pvclaimbinder-sync-period=1s',
  // How soon the controller sees that a time scale has taken a volume from a deleted node.
  '--attach-detach-reconcile-sync-period=1s',
];

export function onlyTunes(flag: string): boolean {
  const { name } = splitFlag(flag);
  return NAMES.has(name) || WORKERS.test(name);
}
