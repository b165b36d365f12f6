import { groupBy } from '../../support/group-by.js';
import type { Timeline } from '../history/timeline.js';
import type { Judgement, Remark, Verdict, WorkloadSummary } from '../verdict.js';

interface Judged extends Pick<Judgement, 'checked' | 'workloads'> {
  timeline: Timeline;
  verdict: Verdict;
}

/** An expectation, as the scenario's author would write it. */
type Wording = (state: 'ready' | 'running' | 'evicted' | 'nothingPending') => string;

/** The topic of the remark on a pass that says nothing about the workloads. */
export const NO_EXPECTATION = 'no expectation';

const MOST_SUGGESTIONS = 3;

export function whatWasChecked({ budget }: Judgement['checked']): string {
  return budget ? 'eviction timing and disruption budgets were checked' : 'eviction timing was checked';
}

export function noExpectation({ timeline, verdict, checked, workloads }: Judged): Remark[] {
  if (verdict !== 'pass' || timeline.start.mode !== 'scenario' || !workloads || checked.expectation > 0) return [];
  const text = `Only ${whatWasChecked(checked)}, as the scenario has no expectation.`;
  const namesakes = groupBy(workloads, ({ name }) => name);
  const wording = ({ kind, name }: WorkloadSummary): Wording => {
    const pod = namesakes.get(name)?.length === 1 ? name : `${kind}/${name}`;
    return timeline.start.isScript
      ? (state) =>
          `"await expect(${kind === 'Pod' ? 'pod' : 'workload'}).to.${state === 'nothingPending' ? 'have' : 'be'}.${state}()"`
      : (state) => `the step "- { expect: ${state}, pod: ${pod} }"`;
  };
  const suggest = (some: WorkloadSummary[]) => some.flatMap((one) => suggestionFor(one, wording(one)) ?? []);
  const suggestions = [
    ...suggest(workloads.filter(({ kind }) => kind !== 'Pod')).slice(0, MOST_SUGGESTIONS),
    ...suggest(workloads.filter(({ kind }) => kind === 'Pod')).slice(0, 1),
  ];
  return [
    { text, topic: NO_EXPECTATION },
    ...suggestions.map((one) => ({ text: one, topic: one, measured: true as const })),
  ];
}

function suggestionFor(
  { kind, name, wanted, ready, pending, missing }: WorkloadSummary,
  written: Wording,
): string | undefined {
  if (kind === 'Pod' && pending > 0) return `Pod ${name} is left Pending. To fail on that, add ${written('running')}.`;
  if (kind === 'Pod')
    return missing
      ? `Pod ${name} is no longer running. If it must stay, add ${written('running')}. If it must be evicted, add ${written('evicted')}.`
      : undefined;
  if (ready.last < (wanted ?? 0))
    return `${kind} ${name} ends with ${ready.last} of ${wanted ?? 0} pods ready. To fail on that, add ${written('ready')}.`;
  return pending > 0
    ? `${kind} ${name} is left with a Pending pod. To fail on that, add ${written('nothingPending')}.`
    : undefined;
}
