import type { StartEntry } from '../history/entry.js';
import type { Timeline } from '../history/timeline.js';
import type { Judgement, Remark, Verdict, WorkloadSummary } from '../verdict.js';

interface Judged extends Pick<Judgement, 'checked' | 'workloads'> {
  timeline: Timeline;
  verdict: Verdict;
}

/** An expectation, as the scenario's author would write it. */
type Wording = (state: 'ready' | 'running' | 'evicted' | 'nothingPending') => string;

/** Such a pass says nothing about the workloads. */
export function passedWithNoExpectation(result: Partial<Judged> & Pick<StartEntry, 'mode'>): boolean {
  const { mode, verdict, checked, workloads } = result;
  return mode === 'scenario' && verdict === 'pass' && workloads !== undefined && checked?.expectation === 0;
}

const MOST_SUGGESTIONS = 3;

export function whatWasChecked({ budget }: Judgement['checked']): string {
  return budget ? 'eviction timing and disruption budgets were checked' : 'eviction timing was checked';
}

export function noExpectation(judged: Judged): Remark[] {
  const { timeline, checked, workloads = [] } = judged;
  if (!passedWithNoExpectation({ ...judged, mode: timeline.start.mode })) return [];
  const text = `Only ${whatWasChecked(checked)}, as the scenario has no expectation.`;
  const wording = ({ kind, name, namespace }: WorkloadSummary): Wording => {
    const isElsewhereToo = workloads.some((one) => one.name === name && one.namespace !== namespace);
    const pod = workloads.some((one) => one.name === name && one.kind !== kind) ? `${kind}/${name}` : name;
    return timeline.start.isScript
      ? (state) =>
          `"await expect(${kind === 'Pod' ? 'pod' : 'workload'}).to.${state === 'nothingPending' ? 'have' : 'be'}.${state}()"`
      : (state) =>
          `the step "- { expect: ${state}, pod: ${pod}${isElsewhereToo ? `, namespace: ${namespace ?? ''}` : ''} }"`;
  };
  const ailing = workloads.filter(({ ready, wanted, pending }) => pending > 0 || ready.last < (wanted ?? 0));
  const suggestions = [
    ...ailing.filter(({ kind }) => kind !== 'Pod').slice(0, MOST_SUGGESTIONS),
    ...ailing.filter(({ kind, pending, missing }) => kind === 'Pod' && (pending || missing)).slice(0, 1),
  ].map((one) => suggestionFor(one, wording(one)));
  return [
    { text, topic: checked.budget ? 'budgets and no expectation' : 'no expectation' },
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
