import { checksOf, outcomesOf } from '../../model/checks.js';
import type { Entry } from '../../model/history/entry.js';
import { labelOf } from '../../model/history/lives.js';
import type { RecordedOperator } from '../../model/history/operators.js';
import { Timeline } from '../../model/history/timeline.js';
import { isInBuild } from '../../model/known-issues.js';
import { deviceTaints } from '../../model/rules/deadlines/device-taints/evictor.js';
import type { Evictor } from '../../model/rules/deadlines/evictor.js';
import { CONTROLLERS } from '../../model/rules/deadlines/evictors.js';
import { isWrong, type PodOutcome } from '../../model/rules/deadlines/pod-outcome.js';
import { inWords } from '../../support/duration.js';
import { evictorBehind, isByControllerManager } from './actors.js';
import { GET_AUDIT_LOG, GET_BODIES, GET_DEVICE_BODIES, GET_DUMP } from './advice.js';
import type { Case } from './case.js';
import { type Clocks, clocksOf, type Offsets } from './clocks.js';
import { type Coverage, coverageOf, type Gap } from './servers.js';
import { type Draft, draftOf, type Heading } from './history/draft.js';
import type { Evidence } from './input/records.js';
import { signOfSeveralClusters } from './mixed-clusters.js';
import { doubtAbout, hasDeadline, isConcerned } from './proof.js';
import { pairUp } from './steps/pairing.js';
import type { Statement } from './steps/statement.js';
import { withSteps } from './steps/with-steps.js';
import { gapsShownBy } from './unlogged-writes.js';

export interface Question extends Heading {
  /** The most by which the clocks of two API servers differ, where the logs do not show it. */
  clockSkewMs: number;
  steps?: Statement;
  operators?: readonly RecordedOperator[];
}

/** A history, with entries that say what the evidence does not prove. */
export interface Incident extends Draft, Pick<Case, 'isGivenSteps'>, Pick<Heading, 'kubernetes'> {
  evidence: Evidence;
  coverage: Coverage;
  clocks: Clocks;
  /** Some write of a node or a pod was logged with its body. */
  hasBodies: boolean;
}

/** A log's own entries may be out of order by this much. */
const DISORDER_MS = 100;

export function incidentOf(found: Evidence, question: Question): Incident {
  const { clockSkewMs, steps, operators = [], ...heading } = question;
  const coverage = coverageOf(found, clockSkewMs);
  const { servers, whole, common } = coverage;
  const clocks = clocksOf(servers, found.requests, clockSkewMs);
  const lacksBodies = !found.requests.some(({ node, pod }) => node ?? pod);
  const namespace = heading.onlyPod?.split('/')[0];
  const slackMs = servers.length > 1 ? clockSkewMs : 0;
  const { runs = [], mismatches = [] } =
    steps && lacksBodies ? pairUp(steps, found.requests, { namespace, slackMs }) : {};
  const isGivenSteps = runs.length > 0;
  const evidence = steps && isGivenSteps ? withSteps(found, steps, runs) : found;
  if (isGivenSteps) heading.title += ', given these steps';

  const hasController = found.requests.some(isByControllerManager);
  const draftWith = (offsets: Offsets) =>
    draftOf(evidence, { heading, offsets, log: whole, trustsLog: isGivenSteps && hasController });
  const draft = draftWith(clocks.likeliest);
  const { timeline, outcomes, findings } = findingsIn(draft);
  const gaps: Gap[] = [...coverage.gaps, ...(isGivenSteps ? [] : gapsShownBy(draft, coverage, evidence.requests))];
  const mixed = signOfSeveralClusters(found.requests, clocks.likeliest, Math.max(clockSkewMs, DISORDER_MS));
  if (whole && mixed) gaps.unshift({ ...whole, reason: mixed });
  if (whole && clocks.disorderMs > DISORDER_MS) {
    const reason = `one audit log seems to mix the entries of API servers whose clocks differ by ${inWords(clocks.disorderMs)} or more. Give each server's log as a file of its own`;
    gaps.push({ ...whole, reason });
  }
  const timesOf = (evictor: Evictor) =>
    found.requests.filter((one) => evictorBehind(one) === evictor).map(({ at }) => at);
  const known: Case = {
    draft,
    timeline,
    log: common,
    gaps,
    operators,
    hasDeviceTaints: found.requests.some((request) => request.taintsDevices ?? evictorBehind(request) === deviceTaints),
    clocksApartMs: Math.max(0, ...clocks.ranges.flatMap(({ from, to }) => [-from, to])),
    isGivenSteps,
    hasFaults: isGivenSteps && !!steps?.hasFaults,
    explained: new Set([...findings].flatMap(([uid, { issue }]) => (issue ? uid : []))),
    controllerCalls: hasController ? new Map(CONTROLLERS.map((one) => [one, timesOf(one)])) : undefined,
  };

  const doubts = new Map(outcomes.map((outcome) => [outcome.pod.uid, doubtAbout(outcome, known)]));
  const isOpen = (outcome: PodOutcome) => isConcerned(outcome, timeline) && !doubts.get(outcome.pod.uid);
  for (const { offsets, fromLikeliestMs } of clocks.possible) {
    // No two clocks agree exactly, so a small difference takes no pass away. It must not make a violation either.
    const isSmall = fromLikeliestMs <= heading.lagBudgetMs / 4;
    const open = outcomes.filter((outcome) => isOpen(outcome) && (!isSmall || isWrong(outcome)));
    const others = open.length > 0 ? findingsIn(draftWith(offsets)).findings : findings;
    for (const { pod } of open.filter(({ pod: { uid } }) => !agree(findings.get(uid), others.get(uid)))) {
      const apartMs = Math.max(...clocks.ranges.map(({ from, to }) => (to - from) / 2));
      const reason = `the verdict on pod ${pod.namespace}/${labelOf(pod)} depends on the clocks of the API servers, which are known only to about ${inWords(apartMs)}. If they agree better than that, say so with --clock-skew`;
      doubts.set(pod.uid, reason);
    }
  }

  const proven = outcomes.filter((outcome) => !doubts.get(outcome.pod.uid) && isShown(outcome, draft));
  const unproven = [
    ...mismatches.map((reason) => ({ reason })),
    ...[...doubts].flatMap(([uid, reason]) => (reason ? { uid, reason } : [])),
    ...shortcomingsOf(known, { hasPods: outcomes.length > 0, isAnyProven: proven.length > 0 }).map((reason) => ({
      reason,
    })),
  ];
  const entries = draft.entries.toSpliced(
    -1,
    0,
    ...unproven.map((one): Entry => ({ type: 'unproven', at: timeline.now, ...one })),
  );
  return {
    ...draft,
    kubernetes: heading.kubernetes,
    entries,
    evidence,
    coverage,
    clocks,
    isGivenSteps,
    hasBodies: !lacksBodies,
  };
}

interface Finding {
  status: string;
  /** The bug that explains its violation. */
  issue?: string;
}

function findingsIn({ entries }: Draft) {
  const timeline = Timeline.of(entries);
  const outcomes = outcomesOf(timeline);
  const findings = new Map<string, Finding>();
  for (const check of checksOf(timeline, outcomes)) {
    const issue = check.status === 'violated' ? check.explain((id) => isInBuild(id, timeline.start)) : undefined;
    if (check.pod) findings.set(check.pod.uid, { status: check.status, issue });
  }
  return { timeline, outcomes, findings };
}

/** A bug's trigger may show only with the right clocks. It is enough that no other clocks name another bug. */
function agree(likeliest?: Finding, other?: Finding): boolean {
  return likeliest?.status === other?.status && (other?.issue ?? likeliest?.issue) === likeliest?.issue;
}

/** Whether the evidence has the pod and its node's taints for all the time that matters. */
export function isShown(outcome: PodOutcome, { pods, nodes, origin }: Draft): boolean {
  const { pod } = outcome;
  if (isWrong(outcome) || hasDeadline(outcome)) return true;
  const [facts, knownFrom = Infinity] = [pods.get(pod.uid), nodes.get(pod.node?.name ?? '')?.knownFrom];
  return !!facts?.hasBody && facts.unloggedCreation === undefined && knownFrom <= origin + (pod.bound?.to ?? -Infinity);
}

/** Why the evidence as a whole cannot give a pass. */
function shortcomingsOf(
  { draft, timeline, log, gaps, hasDeviceTaints, isGivenSteps }: Case,
  { hasPods, isAnyProven }: Record<'hasPods' | 'isAnyProven', boolean>,
): string[] {
  const { onlyPod } = timeline.start;
  if (!log)
    return [
      `with no audit log of nodes and pods, the evidence says nothing about the pods that are gone. ${GET_AUDIT_LOG}`,
    ];
  if (onlyPod && !hasPods) return [`the evidence does not show a pod ${onlyPod}. Check the name. ${GET_DUMP}`];
  if (gaps[0]) return [`${gaps[0].reason}. ${GET_AUDIT_LOG}`];
  const isBodiless =
    [...draft.nodes.values()].some(({ unknown }) => unknown.length > 0) ||
    [...draft.pods.values()].every(({ hasBody }) => !hasBody);
  if (!isGivenSteps && !onlyPod && hasPods && isBodiless)
    return [
      `the audit log has writes with no bodies, so it does not show the taints and the tolerations. ${GET_BODIES}`,
    ];
  if (isGivenSteps && hasDeviceTaints)
    return [`the log shows device taints, and has no bodies to say which pods use devices. ${GET_DEVICE_BODIES}`];
  if (isAnyProven) return [];
  return [`the audit log shows no pod together with its node's taints from when the pod began. ${GET_AUDIT_LOG}`];
}
