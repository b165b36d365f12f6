import type { Timeline } from '../history/timeline.js';
import type { Judgement, Remark, Verdict, WorkloadSummary } from '../verdict.js';

interface Judged extends Pick<Judgement, 'checked' | 'workloads'> {
  timeline: Timeline;
  verdict: Verdict;
}

/** An expectation, as the scenario's author would write it. */
type Wording = (state: 'ready' | 'running' | 'evicted' | 'nothingPending') => string;

/** The topic of the remark on a pass that says nothing about the workloads. */
export function noExpectationTopic({ budget }: Judgement['checked']): string {
  return budget ? 'budgets and no expectation' : 'no expectation';
}

const MOST_SUGGESTIONS = 3;

export function whatWasChecked({ budget }: Judgement['checked']): string {
  return budget ? 'eviction timing and disruption budgets were checked' : 'eviction timing was checked';
}

export function noExpectation({ timeline, verdict, checked, workloads }: Judged): Remark[] {
  if (verdict !== 'pass' || timeline.start.mode !== 'scenario' || !workloads || checked.expectation > 0) return [];
  const text = `Only ${whatWasChecked(checked)}, as the scenario has no expectation.`;
  const wording = ({ kind, name }: WorkloadSummary): Wording => {
    const pod = workloads.some((one) => one.name === name && one.kind !== kind) ? `${kind}/${name}` : name;
    return timeline.start.isScript
      ? (state) =>
          `"await expect(${kind === 'Pod' ? 'pod' : 'workload'}).to.${state === 'nothingPending' ? 'have' : 'be'}.${state}()"`
      : (state) => `the step "- { expect: ${state}, pod: ${pod} }"`;
  };
  const ailing = workloads.filter(({ ready, wanted, pending }) => pending > 0 || ready.last < (wanted ?? 0));
  const suggestions = [
    ...ailing.filter(({ kind }) => kind !== 'Pod').slice(0, MOST_SUGGESTIONS),
    ...ailing.filter(({ kind, pending, missing }) => kind === 'Pod' && (pending || missing)).slice(0, 1),
  ].map((one) => suggestionFor(one, wording(one)));
  return [
    { text, topic: noExpectationTopic(checked) },
    ...suggestions.map((one) => ({ text: one, topic: one, measured: true as const })),
  ];
}

function suggestionFor({ kind, name, wanted, ready, pending }: WorkloadSummary, written: Wording): string {
  if (kind === 'Pod')
    return pending > 0
      ? `Pod ${name} is left Pending. To fail on that, add ${written('running')}.`
      : `Pod ${name} is no longer running. If it must stay, add ${written('running')}. If it must be evicted, add ${written('evicted')}.`;
  return ready.last < (wanted ?? 0)
    ? `${kind} ${name} ends with ${ready.last} of ${wanted ?? 0} pods ready. To fail on that, add ${written('ready')}.`
    : `${kind} ${name} is left with a Pending pod. To fail on that, add ${written('nothingPending')}.`;
}
