import { firstFew } from '../../support/first-few.js';
import { groupBy } from '../../support/group-by.js';
import type { PodLife, WorkloadLife } from '../history/lives.js';
import { shownName } from '../history/namespace-index.js';
import type { Timeline } from '../history/timeline.js';
import { formatRequirement, isSelectedBy, requirementsOf } from '../kubernetes/selector.js';
import { podFinder } from '../rules/budgets/budget.js';
import type { Remark } from '../verdict.js';

// Remarks on one workload or disruption budget. A healthy chart gets none.

interface Judged {
  timeline: Timeline;
}

const MOST_NAMES = 3;

/** The scenario's own disruption budgets that never selected a pod, and so protected nothing. */
export function emptyBudgets({ timeline }: Judged): Remark[] {
  const applied = new Set(timeline.applied);
  const budgets = timeline.workloads.budgets.filter(({ name }) => applied.has(`PodDisruptionBudget/${name}`));
  if (budgets.length === 0) return [];
  const [podsOf, pods] = [podFinder(timeline), [...timeline.pods.values()]];
  return budgets.flatMap((budget) => {
    const { namespace, specs } = budget;
    if (specs.some((spec) => podsOf(spec).length > 0)) return [];
    const selector = specs.at(-1)?.selector;
    const hadLabels = ({ traits, formerLabels = [] }: PodLife) =>
      [traits, ...formerLabels].some(({ labels = {} }) => isSelectedBy(selector, labels));
    const alike = pods.filter(hadLabels);
    if (alike.some((pod) => pod.namespace === namespace)) return [];
    const labels = requirementsOf(selector ?? {})
      .map(formatRequirement)
      .join(', ');
    const cause = !selector
      ? 'it has no selector'
      : alike.length > 0
        ? `the pods${labels && ` with ${labels}`} are in another namespace`
        : `there is none${labels && ` with ${labels}`}`;
    return { text: `The disruption budget ${shownName(budget)} selects no pod: ${cause}.`, ofWorkload: true };
  });
}

/** What a simulated kubelet took for granted where a real one might not. Workloads with the same story share a remark. */
export function assumptions({ timeline }: Judged): Remark[] {
  const applied = new Set(timeline.applied);
  const isUsers = ({ ours, owner = '', higherOwners = [] }: PodLife) =>
    ours || [owner, ...higherOwners].some((one) => applied.has(one));
  const found = timeline.workloads.all.flatMap((workload) => {
    const pods = workload.pods.filter((pod) => pod.node?.simulated && pod.runningAt !== undefined && isUsers(pod));
    return [missingObjectsOf(workload, pods, timeline), gateOf(pods), preStopOf(pods)].flatMap((words) =>
      words ? { name: shownName(workload), words } : [],
    );
  });
  return [...groupBy(found, ({ words }) => words)].map(([words, alike]) => ({
    text: `${firstFew([...new Set(alike.map(({ name }) => name))], MOST_NAMES)}: ${words}.`,
    ofWorkload: true,
  }));
}

function missingObjectsOf({ namespace }: WorkloadLife, pods: PodLife[], { objects }: Timeline): string | undefined {
  const missing = [...new Set(pods.flatMap(({ traits }) => traits.needs ?? []))]
    .filter((object) => objects.uidOf(object, namespace) === undefined)
    .map((object) => `the ${object.replace('/', ' "')}"`);
  if (missing.length === 0) return undefined;
  const [were, them] = missing.length > 1 ? ['were', 'them'] : ['was', 'it'];
  return `${firstFew(missing)} ${were} taken to exist, though the scenario does not create ${them}`;
}

function gateOf(pods: PodLife[]): string | undefined {
  const gated = pods.filter(({ traits }) => traits.gated);
  return gated.length > 0 && gated.every(({ readiness }) => readiness.length === 0)
    ? 'nothing here opens its readiness gate, so its pods are never ready'
    : undefined;
}

/** On a failed node no hook runs, here or in a real cluster. */
function preStopOf(pods: PodLife[]): string | undefined {
  const stopped = pods.find(({ traits, node, phaseWhenDeleted, deletedAt = 0 }) => {
    const health = node?.healthSet.findLast(({ at }) => at <= deletedAt)?.health;
    return traits.unknownPreStop && phaseWhenDeleted === 'Running' && health !== 'silent';
  });
  const graceSeconds = stopped?.traits.gracePeriodSeconds ?? 0;
  return graceSeconds > 0
    ? `the manifest does not show how long its preStop hook takes. A real pod may need up to its grace period of ${graceSeconds} s to stop`
    : undefined;
}
