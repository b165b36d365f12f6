import { isBuiltInWorkload } from '../../input/pod-spec.js';
import { formatTaint, type Taint } from '../../model/kubernetes/taint.js';
import { firstMatch, formatToleration, type Toleration } from '../../model/kubernetes/toleration.js';
import type { Due } from '../../model/rules/deadlines/due.js';
import type { Nodes } from './nodes.js';
import { impactOn, impactUnder, type TaintImpact } from './taint-impact.js';
import { foldIntoOwners } from './owners.js';
import { describeClosed, explainPending, NO_NODE, type PendingPod } from './pending.js';
import { covers, dueUnder, isMeantToKeepPodsOff, taintsBehind, tolerationsFor } from './tolerated.js';
import { driftWarnings, tolerationWarnings, loopWarnings, whenEvicted } from './warnings.js';
import { tolerationsPath, type AuditedWorkload } from './workload.js';

export interface Question {
  /** Supposed to be on every node. */
  taints: Taint[];
  /** Judged as they are, in place of `taints`. */
  nodes?: Nodes;
  /** What every workload must have. */
  required: Toleration[];
}

export interface WorkloadResult {
  kind: string;
  namespace: string;
  name: string;
  schedulable: boolean;
  /** 0 for at once, `null` for never. */
  evictedAfterSeconds: number | null;
  /** No taint blocks or evicts it, and it has what is required. */
  ok: boolean;
  reasons: string[];
  missing: Toleration[];
  /** Whether the missing ones must go first, since one that it has would match before them. */
  addFirst: boolean;
  /** Where its tolerations are, or belong. */
  field: string;
  /** The object has a result for each of its lists of tolerations. */
  hasSeveralLists?: true;
  file?: string;
  line?: number;
}

export interface Audit {
  workloads: WorkloadResult[];
  pending: PendingPod[];
  warnings: string[];
}

const OPERATOR_MAY_ADD =
  'this is a custom resource, and its operator may add more tolerations to the pods that it makes';

const NOT_TO_BE_TOLERATED =
  'do not tolerate a taint that marks a node as cordoned, unhealthy or leaving. To see whether the pods can go elsewhere, use "evictest rehearse"';

export function audit(all: readonly AuditedWorkload[], { taints, nodes, required }: Question): Audit {
  // With nothing else to go by, the taints are those that the required tolerations are meant for.
  const isImplied = !nodes && taints.length === 0;
  const supposed = isImplied ? required.flatMap(taintsBehind) : taints;
  const warnings: string[] = [];

  const workloads = foldIntoOwners(all).map((workload): WorkloadResult => {
    const { kind, namespace, name, tolerations, found, listPath, hasSeveralLists } = workload;
    const impact = nodes ? impactOn(workload, nodes) : impactUnder(workload, supposed);
    const blockers = isImplied ? [] : impact.blockers;
    const lacking = required.filter((wanted) => !covers(tolerations, wanted));
    const missing = [...lacking, ...tolerationsFor(blockers.filter((taint) => !firstMatch(lacking, taint)))];
    warnings.push(...tolerationWarnings(workload, impact), ...driftWarnings(workload, supposed));
    if (!isImplied) warnings.push(...loopWarnings(workload, impact));
    const ok = lacking.length + blockers.length === 0 && (isImplied || !impact.eviction);
    return {
      kind,
      namespace,
      name,
      schedulable: impact.schedulable,
      evictedAfterSeconds: impact.eviction?.seconds ?? null,
      ok,
      reasons: [
        ...(isImplied ? [] : reasonsFor(workload, impact)),
        ...(blockers.some(isMeantToKeepPodsOff) ? [NOT_TO_BE_TOLERATED] : []),
        ...lacking.map((wanted) => `lacks the required ${formatToleration(wanted)}`),
        ...(ok || isBuiltInWorkload(found.object) ? [] : [OPERATOR_MAY_ADD]),
      ],
      missing,
      addFirst: lacking.flatMap(taintsBehind).some((taint) => isLimited(tolerations, taint)),
      field: listPath.join('.'),
      ...(hasSeveralLists && { hasSeveralLists }),
      ...(found.source && { file: found.file, line: found.source.locate(tolerationsPath(workload), 'key').line }),
    };
  });
  return { workloads, pending: nodes ? explainPending(all, nodes) : [], warnings };
}

export function isClean({ workloads, pending }: Audit): boolean {
  return workloads.every(({ ok }) => ok) && pending.every(({ cause }) => cause !== 'taints');
}

function isLimited(tolerations: Toleration[], taint: Taint): boolean {
  return firstMatch(tolerations, taint)?.tolerationSeconds !== undefined;
}

function reasonsFor(
  workload: AuditedWorkload,
  { schedulable, blockers, closed, eviction, open }: TaintImpact,
): string[] {
  const reasons: string[] = [];
  if (blockers.length > 0) {
    reasons.push(`does not tolerate ${describeClosed(closed) || blockers.map(formatTaint).join(', ')}`);
  } else if (!schedulable) reasons.push(NO_NODE);

  if (eviction && !(eviction.seconds === 0 && blockers.includes(eviction.taint))) {
    reasons.push(
      `${formatTaint(eviction.taint)} evicts it ${whenEvicted(eviction.seconds)}${limitOf(workload, eviction)}`,
    );
  }
  const isAvoided = ({ effect, ...rest }: Taint) =>
    effect === 'PreferNoSchedule' && !firstMatch(workload.tolerations, { effect, ...rest });
  const avoided = new Set(open.flat().filter(isAvoided).map(formatTaint));
  if (avoided.size > 0) reasons.push(`the scheduler prefers nodes without ${[...avoided].join(', ')}`);
  return reasons;
}

function limitOf(workload: AuditedWorkload, { taint, seconds }: Due): string {
  const match = firstMatch(workload.tolerations, taint);
  if (!match || dueUnder([match], [taint])?.seconds !== seconds) return ', by the tolerations of its pods';
  const index = workload.written.indexOf(match);
  if (index < 0) return ', by the default toleration that admission adds';
  const line = workload.found.source?.locate(tolerationsPath(workload, index)).line;
  return `, by the tolerationSeconds of its first matching toleration${line ? `, on line ${line}` : ''}`;
}
