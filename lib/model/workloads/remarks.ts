import { inSeconds } from '../../support/duration.js';
import type { NodeLife, PodLife } from '../history/lives.js';
import type { Timeline } from '../history/timeline.js';
import { atLeast, isVersion } from '../kubernetes/version.js';
import type { Judgement, Remark, Verdict, WorkloadSummary } from '../verdict.js';

interface Judged extends Pick<Judgement, 'checked' | 'workloads'> {
  timeline: Timeline;
  verdict: Verdict;
}

/** The topic of the remark on a pass that says nothing about the workloads. */
export const NO_EXPECTATION = 'no expectation';

/** The grace period that a scenario's pods have unless it gives them one. */
const SHORT_GRACE_SECONDS = 1;
const MOST_SUGGESTIONS = 3;

export function whatWasChecked({ budget }: Judgement['checked']): string {
  return budget ? 'eviction timing and disruption budgets were checked' : 'eviction timing was checked';
}

export function noExpectation({ timeline, verdict, checked, workloads }: Judged): Remark[] {
  if (verdict !== 'pass' || timeline.start.mode !== 'scenario' || !workloads || checked.expectation > 0) return [];
  const text = `Only ${whatWasChecked(checked)}, as the scenario has no expectation.`;
  const suggest = (some: WorkloadSummary[]) => some.flatMap((workload) => suggestionFor(workload) ?? []);
  const suggestions = [
    ...suggest(workloads.filter(({ kind }) => kind !== 'Pod')).slice(0, MOST_SUGGESTIONS),
    ...suggest(workloads.filter(({ kind }) => kind === 'Pod')).slice(0, 1),
  ];
  return [
    { text, topic: NO_EXPECTATION },
    ...suggestions.map((one) => ({ text: one, topic: one, measured: true as const })),
  ];
}

function suggestionFor({ kind, name, wanted, ready, pending, missing }: WorkloadSummary): string | undefined {
  const step = (expectation: string) => `"- { expect: ${expectation}, pod: ${name} }"`;
  if (pending > 0 && (kind === 'Pod' || ready.last >= (wanted ?? 0)))
    return `${name} is left with a Pending pod. To fail on that, add the step ${step('nothingPending')}.`;
  if (kind === 'Pod')
    return missing
      ? `Pod ${name} is no longer running. If it must stay, add the step ${step('running')}. If it must be evicted, add ${step('evicted')}.`
      : undefined;
  return ready.last < (wanted ?? 0)
    ? `${kind} ${name} ends with ${ready.last} of ${wanted ?? 0} pods ready. To fail on that, add the step ${step('ready')}.`
    : undefined;
}

/** The default of `--node-monitor-grace-period`. */
function usualSecondsToNotice({ start: { kubernetes } }: Timeline): number {
  return isVersion(kubernetes) && !atLeast(kubernetes, '1.32.0') ? 40 : 50;
}

/** Where a node that the scenario silenced at this time was found out far sooner than in a cluster with default flags. */
export function quickFailureOf(node: NodeLife, silencedAt: number, timeline: Timeline): string | undefined {
  const usual = usualSecondsToNotice(timeline);
  const tookMs = (node.foundSilentAt.find((at) => at >= silencedAt) ?? Infinity) - silencedAt;
  return timeline.start.workloadsRecorded && tookMs < (usual * 1000) / 2
    ? `found unreachable after ${inSeconds(tookMs)}, where a real cluster takes about ${usual} s`
    : undefined;
}

export function quickNodeFailure({ timeline }: Judged): Remark[] {
  const [words] = [...timeline.nodes.values()].flatMap((node) =>
    node.healthSet.flatMap(({ at, health }) => (health === 'silent' && quickFailureOf(node, at, timeline)) || []),
  );
  const text = `The silent node was ${words ?? ''}. This cluster is set to notice sooner, so add the difference to every time after the failure.`;
  return words ? [{ text, topic: 'quick node failure' }] : [];
}

export function quickTermination({ timeline }: Judged): Remark[] {
  const takesTime = ({ traits: { preStop, gracePeriodSeconds = 0 } }: PodLife) =>
    gracePeriodSeconds > (preStop ? 0 : SHORT_GRACE_SECONDS);
  const gone = [...timeline.pods.values()].filter(
    (pod) => pod.node?.simulated && pod.phaseWhenDeleted === 'Running' && takesTime(pod) && wasStoppedAtOnce(pod),
  );
  const pod = gone.find(({ traits }) => traits.preStop) ?? gone[0];
  if (!pod) return [];
  const { name, traits, goneAt = 0, deletedAt = 0 } = pod;
  const hook = traits.preStop ? 'runs its preStop hook, and ' : '';
  const text = `Pod ${name} was gone ${Math.round(goneAt - deletedAt)} ms after its deletion, because its node is simulated. A real kubelet ${hook}gives it up to its grace period of ${traits.gracePeriodSeconds ?? 0} s to stop.`;
  return [{ text, topic: traits.preStop ? 'simulated preStop' : 'simulated termination' }];
}

/** A pod on a failed node stays until it is forced, as it does in a real cluster. */
function wasStoppedAtOnce({ node, goneAt, deletedAt = 0 }: PodLife): boolean {
  const health = node?.healthSet.findLast(({ at }) => at <= deletedAt)?.health ?? 'healthy';
  return goneAt !== undefined && goneAt > deletedAt && health === 'healthy';
}
