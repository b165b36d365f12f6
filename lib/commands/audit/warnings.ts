import { formatTaint, UNREACHABLE, type Taint } from '../../model/kubernetes/taint.js';
import { firstMatch, type Toleration } from '../../model/kubernetes/toleration.js';
import { FAILURE_KEYS } from '../../model/kubernetes/default-tolerations.js';
import { blockersOf, soonestEviction, type TaintImpact } from './taint-impact.js';
import { describeClosed } from './pending.js';
import { covers, dueUnder } from './tolerated.js';
import { about, type AuditedWorkload } from './workload.js';

const UNIVERSAL: Toleration = { operator: 'Exists' };
const REPLICATED = ['Deployment', 'DeploymentConfig', 'ReplicaSet', 'ReplicationController', 'StatefulSet'];
/** The controller counts nanoseconds in 64 bits. */
const LONGEST_SECONDS = 9_223_372_036;

export function whenEvicted(seconds: number | undefined): string {
  return seconds === undefined ? 'never' : seconds === 0 ? 'immediately' : `after ${seconds} s`;
}

/** Of tolerations that do harm under some taint, whether or not it is one of those audited. */
export function tolerationWarnings(workload: AuditedWorkload, { closed }: TaintImpact): string[] {
  const { kind, written, tolerations, isDaemonSet } = workload;
  const warnings = written.flatMap((toleration, index) => {
    const problem = problemOf(toleration, workload);
    return problem ? [about(workload, problem, index)] : [];
  });

  if (isDaemonSet && !covers(tolerations, UNIVERSAL)) {
    const harm =
      closed.length > 0 ? `it is kept off by ${describeClosed(closed)}` : 'a new taint can take it off a node';
    const fix = 'If it must run everywhere, give it { operator: Exists }';
    warnings.push(about(workload, `has no universal toleration, so ${harm}. ${fix}.`));
  }
  if (REPLICATED.includes(kind) && covers(tolerations, UNIVERSAL)) {
    const stuck = !dueUnder(tolerations, [{ key: UNREACHABLE, effect: 'NoExecute' }]);
    const harm = `its pods can land on cordoned and failed nodes${stuck ? ', and are never moved off a dead one' : ''}`;
    const index = written.findIndex(({ key }) => !key);
    warnings.push(about(workload, `has a universal toleration, so ${harm}. Name the taints that it needs.`, index));
  }
  return warnings;
}

function problemOf(toleration: Toleration, { tolerations, isDaemonSet }: AuditedWorkload): string | undefined {
  const { key = '', value, tolerationSeconds } = toleration;
  if (FAILURE_KEYS.includes(key) && value) {
    const atOnce = !firstMatch(tolerations, { key, effect: 'NoExecute' });
    const harm = atOnce ? ', and it replaces the default: a pod is evicted immediately when its node fails' : '';
    return `tolerates ${key} with a value. The real taint has none, so it never matches${harm}. Use "operator: Exists".`;
  }
  if (tolerationSeconds === undefined) return undefined;
  if (isDaemonSet && !tolerations.includes(toleration)) {
    return `limits its toleration of ${key}, but the DaemonSet controller removes that limit. Leave it out.`;
  }
  if (Math.abs(tolerationSeconds) <= LONGEST_SECONDS) return undefined;
  const harm = 'which overflows in the controller, so that the pod may go at any time or never';
  return `has a tolerationSeconds beyond ${LONGEST_SECONDS}, ${harm}. For no limit, leave it out.`;
}

/** A new pod that may land under a taint, and is then evicted by it, is replaced for ever. */
export function loopWarnings(workload: AuditedWorkload, { open }: TaintImpact): string[] {
  const { kind, found, tolerations, written } = workload;
  if (kind === 'Pod' && !found.object.metadata?.ownerReferences) return [];
  // A failed node also gets a NoSchedule taint of the same key.
  const noScheduleFor = (taints: Taint[]) =>
    taints.filter(({ key }) => FAILURE_KEYS.includes(key)).map(({ key }) => ({ key, effect: 'NoSchedule' as const }));
  const reachable = open.filter((taints) => blockersOf(workload, noScheduleFor(taints)).length === 0);
  const eviction = soonestEviction([workload], () => reachable.flat());
  if (!eviction) return [];

  const index = written.indexOf(firstMatch(tolerations, eviction.taint) ?? {});
  const loop = `each new pod may land under ${formatTaint(eviction.taint)} and is evicted ${whenEvicted(eviction.seconds)}`;
  const fix = 'Remove the limit, or add a NoSchedule taint that it does not tolerate';
  return [about(workload, `will loop: ${loop}. ${fix}.`, index < 0 ? undefined : index)];
}

/** Of a pod that is treated otherwise than its template says. */
export function driftWarnings(workload: AuditedWorkload, taints: Taint[]): string[] {
  const outcomeOfPod = (pod: AuditedWorkload) => {
    const blocked = blockersOf(pod, taints).length > 0;
    const seconds = soonestEviction([pod], () => taints)?.seconds;
    return `${blocked ? 'blocked' : 'schedulable'} and evicted ${whenEvicted(seconds)}`;
  };
  if (workload.bypassesScheduler || workload.running.length === 0) return [];
  const expected = outcomeOfPod(workload);
  const odd = workload.running.find((pod) => outcomeOfPod(pod) !== expected);
  if (!odd) return [];
  const contrast = `by the template a pod is ${expected}, but ${odd.name} is ${outcomeOfPod(odd)}`;
  return [
    about(workload, `differs from its pods: ${contrast}. Look for an unfinished rollout, or an admission plugin.`),
  ];
}
