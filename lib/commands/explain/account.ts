import type { Result } from '../../history/results.js';
import { checksOf } from '../../model/checks.js';
import type { DeviceInterval } from '../../model/history/device-lives.js';
import { labelOf, type PodLife, type TaintInterval } from '../../model/history/lives.js';
import type { Timeline } from '../../model/history/timeline.js';
import { formatTaint } from '../../model/kubernetes/taint.js';
import { deviceTaints } from '../../model/rules/deadlines/device-taints/evictor.js';
import { type Exposure, exposuresOf } from '../../model/rules/deadlines/device-taints/exposures.js';
import { controllerWithId, evictingTaintsOf } from '../../model/rules/deadlines/evictors.js';
import { isWrong, type PodOutcome } from '../../model/rules/deadlines/pod-outcome.js';
import { evictionOf } from '../../model/rules/deadlines/violations.js';
import type { Check } from '../../model/rules/rule.js';
import type { Verdict } from '../../model/verdict.js';
import { printable } from '../../report/printable.js';
import type { Colours } from '../../report/terminal.js';
import { field } from '../../report/terminal/explanation.js';
import { paint } from '../../report/terminal/paint.js';
import { counted, describeDeleter, describeIssue, describeKind, MARKS } from '../../report/wording.js';
import { inWords } from '../../support/duration.js';
import { evictorBehind } from './actors.js';
import type { Incident } from './incident.js';

const MOST_PODS = 30;
const MOST_WRITES = 3;
const WORST_FIRST: Verdict[] = ['fail', 'known', 'inconclusive', 'pass'];

interface Judged {
  incident: Incident;
  timeline: Timeline;
  outcomes: PodOutcome[];
  result: Result;
}

/** For each pod that was deleted under a taint, is overdue or was asked for: what happened to it, and its verdict. */
export function accountsOf(judged: Judged, colours: Colours): string[] {
  const { incident, timeline, outcomes, result } = judged;
  const checks = new Map(checksOf(timeline, outcomes).map((check) => [check.pod, check]));
  const violations = new Map(result.violations.map((violation) => [violation.uid, violation]));
  const verdictOf = (pod: PodLife): [Verdict, string] => {
    const [check, violation] = [checks.get(pod), violations.get(pod.uid)];
    if (violation?.knownIssue) return ['known', `${describeKind(violation)}: ${describeIssue(violation.knownIssue)}`];
    if (violation) return ['fail', `${describeKind(violation)}, and no known bug explains it`];
    return check?.status === 'met' ? ['pass', MET[check.kind] ?? ''] : ['inconclusive', reasonOf(check)];
  };
  const listed = outcomes
    .filter((outcome) => isListed(outcome, timeline))
    .map((outcome) => ({ outcome, verdict: verdictOf(outcome.pod) }))
    .sort(
      (a, b) => WORST_FIRST.indexOf(a.verdict[0]) - WORST_FIRST.indexOf(b.verdict[0]) || a.outcome.at - b.outcome.at,
    );
  if (listed.length === 0) return ['The evidence shows no pod that was deleted under a taint or is overdue.'];

  const accounts = listed.slice(0, MOST_PODS).map(({ outcome, verdict: [verdict, why] }) => {
    const { pod } = outcome;
    const given = incident.isGivenSteps && verdict !== 'inconclusive' ? ', given these steps' : '';
    return [
      paint(
        verdict,
        printable(`${MARKS[verdict]} ${pod.namespace}/${labelOf(pod)}${pod.node ? ` on ${pod.node.name}` : ''}`),
        colours,
      ),
      ...Object.entries({
        taint: taintOf(outcome, judged),
        device: deviceOf(outcome, timeline),
        due: dueOf(outcome, judged),
        node: writesBefore(outcome, judged),
        refused: refusalsOf(pod, timeline),
        deleted: deletionOf(outcome, judged),
        gone: shutdownOf(pod, timeline),
        verdict: `${verdict}${given}: ${why}`,
      }).flatMap(([label, text]) => (text ? field(label, text) : [])),
    ].join('\n');
  });
  const more = listed.length - MOST_PODS;
  return more > 0
    ? [...accounts, `And ${counted(more, 'more pod')}. See results.json, or ask for one with --pod.`]
    : accounts;
}

const MET: Record<string, string> = {
  evicted: 'evicted on time',
  stayed: 'it stayed for as long as it had to',
  closeCall: 'the taint or the pod was removed too close to the deadline to tell',
};

function reasonOf(check?: Check): string {
  return check?.status === 'unobserved' ? check.reason : 'the evidence does not show who deleted it';
}

function isListed(outcome: PodOutcome, timeline: Timeline): boolean {
  const [{ pod, doubt }, { start }] = [outcome, timeline];
  const isUnderTaint = evictingTaintsOf(pod, timeline).some(
    ({ removed }) => (removed?.from ?? Infinity) > (pod.deletedAt ?? Infinity),
  );
  return !!start.onlyPod || isWrong(outcome) || !!doubt || isUnderTaint || pod.deleter?.by === 'taint-controller';
}

function isUndated({ pod, deadline }: PodOutcome, { nodes, origin }: Incident): boolean {
  const arrivedAt = origin + (deadline?.interval.arrived.to ?? Infinity);
  return !!nodes.get(pod.node?.name ?? '')?.undated.some(({ at }) => Math.abs(at - arrivedAt) < 1);
}

/** The taint that the pod is measured against, or else the last that it met. A device's is given as it was on the device. */
function stayOf(
  { pod, evictor, deadline }: PodOutcome,
  timeline: Timeline,
): TaintInterval | DeviceInterval | undefined {
  const interval =
    deadline?.interval ??
    (evictor === deviceTaints ? undefined : pod.taintIntervals.at(-1)) ??
    exposuresOf(pod, timeline).findLast(({ source }) => source.arrived.from <= (pod.deletedAt ?? Infinity));
  return (interval as Partial<Exposure> | undefined)?.source ?? interval;
}

function deviceOf(outcome: PodOutcome, timeline: Timeline): string | undefined {
  const stay = stayOf(outcome, timeline);
  if (!stay || !('by' in stay)) return undefined;
  const {
    taint: { device = '' },
    rule,
  } = stay;
  const by = rule ? `the DeviceTaintRule ${rule}` : `its driver ${timeline.devices.all.get(device)?.driver ?? ''}`;
  return `${device}, tainted by ${by}`;
}

function taintOf(outcome: PodOutcome, { incident, timeline }: Judged): string | undefined {
  const [interval, { clock }] = [stayOf(outcome, timeline), timeline];
  if (!interval) return undefined;
  const { taint, arrived, removed, appliedBy, removedBy } = interval;
  const by = (user?: string) => (user ? ` by ${user}` : '');
  const applied = isUndated(outcome, incident)
    ? 'applied at a time that the evidence does not show'
    : `applied at ${clock(arrived.to)}${by(appliedBy)}`;
  return `${formatTaint(taint)}, ${applied}${removed ? `; removed at ${clock(removed.to)}${by(removedBy)}` : ''}`;
}

function dueOf(outcome: PodOutcome, { incident, timeline }: Judged): string | undefined {
  const { deadline, allowed } = outcome;
  if (!deadline || !allowed) return undefined;
  const {
    tolerated,
    seconds,
    interval: { countsFrom },
  } = deadline;
  const [who, since] = countsFrom ? ['its claim', ' from its timeAdded, which is rounded down'] : ['the pod', ''];
  const why = tolerated
    ? `${who} tolerates that taint for ${seconds} s${since}`
    : `${who} does not tolerate that taint`;
  if (isUndated(outcome, incident)) return deadline.seconds === 0 ? `immediately: ${why}` : `not known: ${why}`;
  return `${countsFrom && tolerated ? 'by ' : ''}${timeline.clock(allowed.due.to)}: ${why}`;
}

/** Where the taints are not known, who may have changed them. */
function writesBefore({ pod, deadline, at }: PodOutcome, { incident, timeline }: Judged): string | undefined {
  const { nodes, origin } = incident;
  const writes = (nodes.get(pod.node?.name ?? '')?.writes ?? []).filter(
    ({ from, record }) => !record && from <= origin + at,
  );
  // Kubelets and agents annotate their nodes all the time.
  const ofTaints = writes.filter(({ request }) => request?.fieldManager === 'kubectl-taint');
  const lines = (ofTaints.length > 0 ? ofTaints : writes).slice(-MOST_WRITES).map(({ at: writtenAt, request }) => {
    const how = request?.fieldManager ? ` with ${request.fieldManager}` : '';
    return `written to at ${timeline.clock(writtenAt - origin)} by ${request?.user ?? ''}${how}`;
  });
  return deadline ? undefined : lines.join('\n');
}

function refusalsOf(pod: PodLife, timeline: Timeline): string | undefined {
  const refused = timeline
    .callsAbout('pods', pod.name, pod.namespace)
    .filter(
      ({ at, status = 200 }) =>
        status >= 300 && status !== 404 && at >= pod.created.from && at <= (pod.deletedAt ?? Infinity),
    );
  const [first] = refused;
  const controller = first && controllerWithId(first.by);
  if (!controller) return undefined;
  return `${counted(refused.length, `${first.method} request`)} of ${controller.words.fullName}, with status ${first.status ?? 0}, from ${timeline.clock(first.at)}`;
}

function deletionOf(outcome: PodOutcome, { incident, timeline }: Judged): string {
  const { deletedAt, deleter, confirmedAt } = outcome.pod;
  if (deletedAt === undefined || !deleter)
    return confirmedAt === undefined
      ? 'not in this evidence'
      : `no: it was still there at ${timeline.clock(confirmedAt)}`;
  const lagMs = evictionOf(outcome)?.lagMs ?? null;
  const lag = lagMs === null ? '' : `, ${inWords(Math.abs(lagMs))} ${lagMs < 0 ? 'before' : 'after'} its deadline`;
  const request = incident.pods.get(outcome.pod.uid)?.deletion;
  const controller = request && evictorBehind(request);
  const who = controller ? `${controller.words.fullName} (${request.user})` : describeDeleter(deleter);
  return `${timeline.clock(deletedAt)} by ${who}${lag}`;
}

function shutdownOf({ deletedAt, goneAt, traits }: PodLife, { clock, now, start }: Timeline): string | undefined {
  if (deletedAt === undefined) return undefined;
  if (goneAt === undefined) return `not in this evidence, which ends ${inWords(now - deletedAt)} later`;
  const grace = traits.gracePeriodSeconds === undefined ? '' : ` Its grace period is ${traits.gracePeriodSeconds} s.`;
  const isSlow = goneAt - deletedAt > start.lagBudgetMs;
  return `${clock(goneAt)}, ${inWords(goneAt - deletedAt)} later${isSlow ? `. That time is the pod's shutdown, and not a delay of the eviction.${grace}` : ''}`;
}
