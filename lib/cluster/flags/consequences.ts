import { DEFAULT_SECONDS, type DefaultSeconds, FAILURE_KEYS } from '../../model/kubernetes/default-tolerations.js';
import { atLeast } from '../../model/kubernetes/version.js';
import { parseDuration } from '../../support/duration.js';
import { valueOfFlag } from './flag.js';
import { usersFlags } from './merge.js';
import { type ClusterOptions, FLAG_LISTS } from './options.js';

// What the harness must do differently because of a user's flag.

/** As a real kubelet has it. */
export const USUAL_HEARTBEAT_MS = 10_000;
const BEATS_IN_A_GRACE_PERIOD = 4;

/** After how long a silent node is found unreachable, if the user has set that. */
export function nodeGraceOf({ controllerManagerFlags }: ClusterOptions): number | undefined {
  const grace = valueOfFlag(controllerManagerFlags, 'node-monitor-grace-period');
  return grace === undefined ? undefined : parseDuration(grace);
}

/** How often a node renews its lease, so that it outlasts the user's grace period. */
export function heartbeatFor(options: ClusterOptions, oursMs?: number): number | undefined {
  const graceMs = nodeGraceOf(options);
  return graceMs === undefined ? oursMs : Math.min(oursMs ?? USUAL_HEARTBEAT_MS, graceMs / BEATS_IN_A_GRACE_PERIOD);
}

/** Whether evictions must be paced, as on a cluster with default flags. */
export function limitsTheRate({ controllerManagerFlags }: ClusterOptions): boolean {
  return valueOfFlag(controllerManagerFlags, 'kube-api-qps') !== undefined;
}

/** Whether `--controllers` leaves the node lifecycle controller on. It has had two names. */
export function monitorsNodes({ controllerManagerFlags }: ClusterOptions): boolean {
  const listed = (valueOfFlag(controllerManagerFlags, 'controllers') ?? '*').split(',');
  const own = listed.find((name) => /^-?(nodelifecycle|node-lifecycle-controller)$/.test(name));
  return own === undefined ? listed.includes('*') : !own.startsWith('-');
}

const flagOfDefault = (key: string) => `default-${key.replace('node.kubernetes.io/', '')}-toleration-seconds`;

export function defaultSecondsOf({ apiServerFlags }: ClusterOptions): DefaultSeconds {
  const secondsOf = (key: string) => Number(valueOfFlag(apiServerFlags, flagOfDefault(key)) ?? DEFAULT_SECONDS);
  return new Map(FAILURE_KEYS.map((key) => [key, Number.isInteger(secondsOf(key)) ? secondsOf(key) : DEFAULT_SECONDS]));
}

/** The API server's flags that give pods these default tolerations. */
export function flagsForDefaults(defaults: DefaultSeconds): string[] {
  return [...defaults].map(([key, seconds]) => `--${flagOfDefault(key)}=${seconds}`);
}

/** With one of these gates on and its API off, the scheduler waits for that API for ever, and places no pod. */
const APIS_OF_GATES = [
  { gate: 'DynamicResourceAllocation', api: 'resource.k8s.io/v1beta1', since: '1.32.0', before: '1.34.0' },
  { gate: 'DRADeviceTaints', api: 'resource.k8s.io/v1alpha3', since: '1.33.0', before: '1.35.0' },
  { gate: 'DRADeviceTaintRules', api: 'resource.k8s.io/v1alpha3', since: '1.35.0', before: '1.36.0' },
  { gate: 'DRADeviceTaintRules', api: 'resource.k8s.io/v1beta2', since: '1.36.0', before: '1.37.0' },
];

/** The API server's flags that turn on the APIs which the user's feature gates need. */
export function flagsForGates(options: ClusterOptions, version: string): string[] {
  const gates = FLAG_LISTS.flatMap((list) => valueOfFlag(usersFlags(options, list), 'feature-gates')?.split(',') ?? []);
  return APIS_OF_GATES.filter(
    ({ gate, since, before }) => gates.includes(`${gate}=true`) && atLeast(version, since) && !atLeast(version, before),
  ).map(({ api }) => `--runtime-config=${api}=true`);
}
