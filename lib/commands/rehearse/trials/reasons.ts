import { downWebhookIn } from '../../../kube/client/api-error.js';
import {
  isCrashing,
  isWorking,
  livePodsOf,
  type PodLife,
  tolerationsOf,
  type WorkloadLife,
} from '../../../model/history/lives.js';
import type { BudgetEntry } from '../../../model/history/object-entries.js';
import type { Timeline } from '../../../model/history/timeline.js';
import { isSelectedBy } from '../../../model/kubernetes/selector.js';
import { formatTaint, isSetByNodeController, type Taint } from '../../../model/kubernetes/taint.js';
import { blockingTaints } from '../../../model/kubernetes/toleration.js';
import { describeBudget, requiredBy, scaleAt, specAt } from '../../../model/rules/budgets/budget.js';
import { describePendingCause } from '../../../model/workloads/pending-words.js';
import { type PendingCause, pendingCauseOf } from '../../../model/workloads/pending.js';
import { whyRefused } from '../../../model/workloads/refusals.js';
import { guardedPods } from '../../../steps/placing/targets.js';
import type { Holdup } from '../../../script/verbs/drain/holdups.js';

/** Why a workload came to harm. Its kind chooses the remedy. */
export interface Reason {
  kind:
    | PendingCause['kind']
    | ('spread' | 'refused' | 'no-controller' | 'awaits-node' | 'tolerates-failure' | 'loop' | 'unready' | 'unclear')
    | ('one-replica' | 'one-node' | 'one-zone' | 'no-budget' | 'loose-budget' | 'evicted-together')
    | ('tight-budget' | 'two-budgets' | 'budget-without-scale' | 'budget-of-unready' | 'held');
  /** They name no pod, so that workloads with the same cause have the same words. */
  words: string;
  taints?: Taint[];
  /** The names of the budgets that it is about. */
  budgets?: string[];
}

/** Whether the trial ended before it showed what becomes of the workload. */
export function isUnclear({ kind }: Reason): boolean {
  return kind === 'unclear' || kind === 'waiting' || kind === 'starting';
}

/** Why a workload has fewer ready pods than it wants, as things stand. */
export function shortfallOf(workload: WorkloadLife, timeline: Timeline): Reason {
  const { kind, pods, specs } = workload;
  const live = livePodsOf(workload);
  const isOnLostNode = ({ node, goneAt }: PodLife) => goneAt === undefined && !!node && !isWorking(node);
  const [pending, refusal] = [live.find(({ phase }) => phase === 'Pending'), whyRefused(workload, timeline)];
  if (timeline.kubelets.loops(workload))
    return {
      kind: 'loop',
      words: 'each new pod lands on a node whose taint it tolerates only for a time, and is evicted in turn',
    };
  if (pending) return pendingOf(pendingCauseOf(pending, timeline));
  if (refusal) {
    const webhook = downWebhookIn(refusal);
    return {
      kind: 'refused',
      words: webhook ? `the webhook ${webhook} has no ready pod, and so refuses its new pods` : refusal,
    };
  }
  if (live.some(isOnLostNode))
    return {
      kind: 'tolerates-failure',
      words: 'it tolerates a failed node for ever, so its pod is never moved off that node',
    };
  if (kind === 'Pod' && live.length === 0)
    return { kind: 'no-controller', words: 'it has no controller, so nothing replaces it' };
  if (kind === 'StatefulSet' && pods.some(isOnLostNode))
    return {
      kind: 'awaits-node',
      words:
        'a StatefulSet does not replace a pod on a failed node until that node is back, is deleted or gets the out-of-service taint',
    };
  const { tolerations = [] } = specs.at(-1)?.template ?? {};
  const applied = timeline.actionEntries.flatMap((action) => (action.verb === 'taint' ? action.add : []));
  const taints = [
    ...new Map(blockingTaints(tolerations, applied).map((taint) => [formatTaint(taint), taint])).values(),
  ];
  if (kind === 'DaemonSet' && taints.length > 0)
    return {
      kind: 'taints',
      taints,
      words: `it does not tolerate ${taints.map(formatTaint).join(', ')}, so it has no pod on those nodes and still reports itself healthy`,
    };
  const crashing = live.find(isCrashing);
  if (crashing) return { kind: 'unready', words: `its pod is never ready: ${crashing.trouble ?? ''}` };
  return { kind: 'unclear', words: 'its controller has not made all its pods' };
}

function pendingOf(cause: PendingCause): Reason {
  const reason = (kind: Reason['kind'], why: string) => ({ kind, words: `its new pod is Pending, ${why}` });
  if (cause.kind === 'scheduler' && cause.says.includes('topology spread'))
    return reason('spread', 'as its topology spread constraint rules out every node that is left');
  if (cause.kind === 'volume-held' && cause.isNodeDown)
    return reason(
      cause.kind,
      'as its ReadWriteOnce volume stays attached to the failed node (Multi-Attach error) until that node is back, is deleted or gets the out-of-service taint',
    );
  // Of course the nodes that are out of use would do.
  const butForTaints = cause.butForTaints.filter((taint) => !isSetByNodeController(taint));
  const taints = cause.kind === 'taints' ? cause.taints.filter((taint) => !isSetByNodeController(taint)) : undefined;
  if (taints?.length === 0 || cause.kind === 'cordon')
    return reason('labels', 'as no other node matches its node selector and affinity');
  return { ...reason(cause.kind, describePendingCause({ ...cause, butForTaints, ...(taints && { taints }) })), taints };
}

export function budgetsOver({ namespace, traits }: PodLife, { workloads }: Timeline): BudgetEntry[] {
  return workloads.budgets
    .flatMap(({ specs }) => specAt(specs, Infinity) ?? [])
    .filter((spec) => spec.namespace === namespace && isSelectedBy(spec.selector, traits.labels ?? {}));
}

/** Why the Eviction API does not let a pod go. */
export function blockageOf({ pod, cause }: Holdup, timeline: Timeline): Reason {
  const [specs, workload] = [budgetsOver(pod, timeline), timeline.workloads.of(pod)];
  const [budgets, words] = [specs.map(({ name }) => name), `its eviction is ${cause}`];
  if (!cause.includes('disruption budget') || !specs[0]) return { kind: 'held', words };
  if (!guardedPods(timeline).includes(pod)) return { kind: 'unclear', words };
  if (specs.length > 1) return { kind: 'two-budgets', words, budgets };
  if (cause.includes('no scale subresource'))
    return {
      kind: 'budget-without-scale',
      words: words.replace(/pod \S+ of/, 'a pod of').replace(/\. Keep .*/, ''),
      budgets,
    };
  const live = livePodsOf(workload);
  if (live.some(isCrashing))
    return {
      kind: 'budget-of-unready',
      words: `${words}, as ${live.filter(isCrashing).length} of its pods were not ready to begin with`,
      budgets,
    };
  const wanted = scaleAt(workload, Infinity) ?? 0;
  const shortfall = live.filter(({ ready }) => ready).length < wanted ? shortfallOf(workload, timeline) : undefined;
  if (shortfall) return { ...shortfall, words: `${words}; ${shortfall.words}` };
  return {
    kind: 'tight-budget',
    words: `${words}: ${describeBudget(specs[0]).replace(/.*\((.*)\)/, '$1')} never allows an eviction`,
    budgets,
  };
}

/** Why a drain took all the pods of a workload that has several. */
export function unguardedOf(workload: WorkloadLife, timeline: Timeline): Reason {
  const [pod] = workload.pods;
  const [budget] = pod ? budgetsOver(pod, timeline) : [];
  const together = 'its pods come to share a node, and are evicted together';
  if (!budget)
    return {
      kind: 'no-budget',
      words: `no disruption budget selects its pods, so ${together.replace('its pods', 'they')}`,
    };
  const isLoose = requiredBy(budget, [scaleAt(workload, Infinity)]) === 0;
  const why = isLoose ? 'lets all its pods go' : 'also counts the pods of other workloads';
  return { kind: 'loose-budget', budgets: [budget.name], words: `${together}: the ${describeBudget(budget)} ${why}` };
}

/** The taints of this trial that a workload's pods do not outlast. */
export function evictingTaints(workload: WorkloadLife, taints: readonly Taint[]): Taint[] {
  const [pod] = workload.pods;
  return pod
    ? blockingTaints(
        tolerationsOf(pod).filter(({ tolerationSeconds }) => tolerationSeconds === undefined),
        taints,
      )
    : [];
}
