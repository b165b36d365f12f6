import type { WebhookServer } from '../../../cluster/webhooks/webhook-server.js';
import { type Disruption, keyOf, type Unknown } from '../../../history/rehearsal.js';
import { clusterWideNamesOf } from '../../../install/clashes.js';
import { namespacesOf } from '../../../install/namespaces.js';
import type { TimeScale } from '../../../install/time-scale.js';
import { formatTaint, type Taint } from '../../../model/kubernetes/taint.js';
import { describeOutcome, placeOf, STAY_UP } from '../../../report/problems/wording.js';
import type { Context } from '../../../script/context.js';
import { untilWorkloadsRest } from '../../../script/runtime/settle.js';
import { defineScenario, type Scenario } from '../../../script/scenario.js';
import { drainNodes } from '../../../script/verbs/drain/drain-nodes.js';
import { failNodes } from '../../../script/verbs/fail-nodes.js';
import type { TestNode } from '../../../script/verbs/node.js';
import type { CopiedNode, Copy, Member } from '../copy/copy.js';
import { type Harm, Harms } from './harms.js';
import { budgetsOver } from './reasons.js';
import { objectsFor, Stage } from './stage.js';

/** One disruption of the copy, from its start. With no disruption, it is an install that shows where the pods go. */
export interface Trial {
  id: string;
  title: string;
  /** What it is done for. The loss of a zone also shows what the loss of each of its nodes would do. */
  disruptions: Disruption[];
  nodes: CopiedNode[];
  taints?: Taint[];
}

export interface Finding extends Harm {
  disruption: Disruption;
  trial: Trial;
}

/** What an attempt has shown. */
export interface Outcome {
  findings: Finding[];
  /** Harm from the loss of several nodes, which the loss of one may or may not do. */
  suspects: Harm[];
  awaiting: Member[];
  unknown: Unknown[];
  /** As they were when the disruption began. */
  members: Member[];
}

export interface Means {
  server: () => WebhookServer | undefined;
  timeScale: TimeScale;
  /** Whether a finding is to fail the trial. */
  counts: (finding: Finding, unknown: readonly Unknown[]) => boolean;
  /** Is told at the end of each attempt. */
  onOutcome: (outcome: Outcome) => void;
}

/** These are a matter of a workload's own pod and its node, whichever other nodes are lost. */
const OF_ONE_NODE = ['one-replica', 'one-node', 'no-controller', 'awaits-node', 'tolerates-failure', 'volume-held'];

/**
 * Kubernetes stops evicting where most of a zone has failed, or the whole cluster has. Several nodes that stand for
 * one another must not run into that.
 */
const FOR_A_LOSS = { nodeFailure: true, spareNodes: 1, controllerManagerFlags: ['--unhealthy-zone-threshold=1'] };

function isLoss({ disruptions }: Trial): boolean {
  return disruptions.some((one) => one.endsWith('-loss'));
}

export function scenarioOf(copy: Copy, trial: Trial, means: Means): Scenario {
  const { id, title, nodes, disruptions } = trial;
  const objects = objectsFor(copy, disruptions.length === 0);
  const needs = {
    nodes: copy.nodes.map(({ options }) => options),
    ...(isLoss(trial) && FOR_A_LOSS),
    // An install has the user's own cluster-wide objects, and such a constraint counts the nodes of other trials.
    alone:
      disruptions.length === 0 ||
      copy.members.some(({ object }) => JSON.stringify(object).includes('"nodeAffinityPolicy":"Ignore"')),
  };
  const script = async (t: Context) => {
    const stage = new Stage(t, copy, await t.nodes());
    if (isLoss(trial)) stage.noteNamesOf(nodes);
    await stage.setUp(objects, means.server() ?? t.skip('its cluster cannot call a webhook'), disruptions.length === 0);
    const [members, harms] = [stage.seated(), new Harms(stage)];
    await disturb(t, trial, stage.nodesFor(nodes), harms);
    // The lengths of the outages depend on these, and would otherwise be recorded only at the end.
    for (const scaled of means.timeScale.scaledTolerations)
      t.runtime.recording.record({ type: 'scaled-toleration', ...scaled });
    const { findings, suspects } = sorted(disruptions[0] ? harms.list(disruptions[0], trial.taints) : [], trial);
    conclude(
      t,
      stage,
      findings.filter((finding) => means.counts(finding, stage.unknown)),
    );
    means.onOutcome({ findings, suspects, awaiting: harms.awaiting, unknown: stage.unknown, members });
  };
  const known = { namespaces: namespacesOf(objects), clusterWide: clusterWideNamesOf(objects) };
  return { ...defineScenario(id, { title, needs, bulk: true }, script), timeScale: means.timeScale, ...known };
}

async function disturb(t: Context, trial: Trial, nodes: TestNode[], harms: Harms): Promise<void> {
  const { runtime } = t;
  if (trial.disruptions.includes('upgrade')) {
    // The drain of a finished or a crashing pod may mend the budget that it breaks, and a real upgrade may come to it last.
    const breakers = [...runtime.timeline.pods.values()].filter((pod) => !pod.ready && pod.goneAt === undefined);
    const late = new Set(
      breakers.filter((pod) => budgetsOver(pod, runtime.timeline).length > 0).map(({ node }) => node),
    );
    const inOrder = nodes.toSorted((a, b) => Number(late.has(a.life)) - Number(late.has(b.life)));
    await drainNodes(runtime, inOrder, {}, { witness: harms });
  }
  if (isLoss(trial)) await failNodes(runtime, nodes);
  if (trial.taints) await Promise.all(nodes.map((node) => node.taint(trial.taints?.map(formatTaint) ?? [])));
  await untilWorkloadsRest(runtime);
  if (!trial.taints) return;
  harms.stopCountingOutages();
  await t.recreatePods(nodes);
}

/** The loss of fewer nodes does no more harm than the loss of many. So what came through that needs no trial of its own. */
function sorted(harms: readonly Harm[], trial: Trial): Pick<Outcome, 'findings' | 'suspects'> {
  const lost = new Set(trial.nodes.map(({ name }) => name));
  const isOfOneNode = ({ reason, nodes }: Harm) =>
    lost.size === 1 ||
    (OF_ONE_NODE.includes(reason.kind) && new Set(nodes.filter((node) => lost.has(node))).size === 1);
  const findings = trial.disruptions.flatMap((disruption) =>
    harms
      .filter((harm) => disruption !== 'node-loss' || isOfOneNode(harm))
      .map((harm) => ({ ...harm, disruption, trial })),
  );
  const isSuspect = (harm: Harm) => !isOfOneNode(harm) && harm.reason.kind !== 'one-zone';
  return { findings, suspects: trial.disruptions.includes('node-loss') ? harms.filter(isSuspect) : [] };
}

/** Each harm is an expectation that was not met, so the trial has the verdict and the timeline of any other scenario. */
function conclude({ runtime }: Context, stage: Stage, findings: readonly Finding[]): void {
  const base = { type: 'assertion', check: 'rehearse', expected: STAY_UP } as const;
  if (findings.length === 0)
    runtime.recording.record({ ...base, passed: true, subject: 'the workloads', observed: 'no problem was found' });
  for (const finding of new Map(findings.map((one) => [keyOf(one.member), one])).values()) {
    const { kind, name, place } = finding.member;
    runtime.recording.record({
      ...base,
      passed: false,
      subject: `${kind} ${name}`,
      observed: `it ${describeOutcome(finding)}: ${finding.reason.words}`,
      about: { workload: `${kind}/${name}`, ...runtime.unlessOwn(stage.workloadOf(finding.member)?.namespace) },
      place: placeOf(place) || undefined,
    });
  }
}
