import type { Entry } from '../model/history/entry.js';
import type { PodOutcome } from '../model/rules/deadlines/pod-outcome.js';

import type { NodeLife, PodLife } from '../model/history/lives.js';
import { isFromLogs } from '../model/history/modes.js';
import type { Timeline } from '../model/history/timeline.js';
import { BREACHES } from '../model/rules/trials/breach.js';
import type { Judgement, Violation } from '../model/verdict.js';
import { fold } from './histories.js';
import { violationsOf } from './wording.js';

/** The part of a history that is worth showing. */
export interface Focus {
  entries: readonly Entry[];
  timeline: Timeline;
  /** Something was not seen well enough to be judged. A `fail` can have that too. */
  hasGaps: boolean;
  /** In order of creation. */
  outcomes: PodOutcome[];
  nodes: NodeLife[];
  /** How many pods are left out. */
  hiddenPods: number;
  /** The UIDs of the pods that were evicted against a disruption budget. */
  againstBudget: ReadonlySet<string | undefined>;
  /** The violations of the rules for a trial. */
  breaches: Violation[];
}

/** Keeps every pod if there are at most `most`; else those in violations, each with the pod whose name it took. */
export function focusOn(result: Judgement, entries: readonly Entry[], most: number): Focus {
  const { timeline, outcomes: all } = fold(entries);
  const chosen = new Set<PodLife>();
  const choose = (pods: (PodLife | undefined)[]) => {
    for (const pod of pods) {
      if (!pod || chosen.size >= most) continue;
      chosen.add(pod);
      if (pod.previous) chosen.add(pod.previous);
    }
  };

  choose(violationsOf(result).map(({ uid }) => timeline.pods.get(uid ?? '')));
  // Most pods of an incident's cluster have nothing to do with it.
  const isIncident = isFromLogs(timeline.start) && !timeline.start.onlyPod;
  if (chosen.size === 0 || all.length <= most) {
    const slowest = result.evictions.toSorted((a, b) => (b.lagMs ?? 0) - (a.lagMs ?? 0));
    choose(slowest.map(({ uid }) => timeline.pods.get(uid)));
    choose(all.filter(({ deadlines }) => deadlines.length > 0).map(({ pod }) => pod));
    choose(all.filter(({ doubt }) => doubt).map(({ pod }) => pod));
    const rest = isIncident ? [] : all.map(({ pod }) => pod);
    choose(rest.filter((pod) => pod.evictionRequests.length > 0 || pod.phase === 'Pending'));
    choose(rest);
  }

  const outcomes = all.filter(({ pod }) => chosen.has(pod));
  const hiddenPods = all.length - outcomes.length;
  const hosts = outcomes.flatMap(({ pod }) => pod.node ?? []);
  const others = hiddenPods > 0 || isFromLogs(timeline.start) ? [] : [...timeline.nodes.values()].slice(0, most);
  const againstBudget = new Set(result.violations.filter(({ kind }) => kind === 'budget').map(({ uid }) => uid));
  const nodes = [...new Set([...hosts, ...others])];
  const hasGaps = result.verdict === 'inconclusive' || result.checks.unobserved > 0;
  const breaches = result.violations.filter(({ kind }) => BREACHES.some((one) => one === kind));
  return { entries, timeline, hasGaps, outcomes, nodes, hiddenPods, againstBudget, breaches };
}
