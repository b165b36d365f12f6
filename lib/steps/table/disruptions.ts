import { parseDuration } from '../../support/duration.js';
import { InputError } from '../../support/input-error.js';
import type { PodLife } from '../../model/history/lives.js';
import { CORDON } from '../../model/kubernetes/taint.js';
import { drainNodes } from '../../script/verbs/drain/drain-nodes.js';
import { checkDrainOptions, type DrainOptions, evictPods, PATIENCE_MS } from '../../script/verbs/drain/evict-pods.js';
import { PodGroup } from '../../script/verbs/pod-group.js';
import { TestPod } from '../../script/verbs/pod.js';
import { defineStep, noAim } from '../define-step.js';
import { nodeChoice, nodes, podName, text, whole, withRole, yesOrNo } from '../fields.js';
import type { ForecastObject } from '../forecast.js';
import type { NodeChoice } from '../../script/node-choice.js';
import type { Aim } from '../placing/aims.js';
import type { Plan } from '../plan.js';
import { at, FieldError } from '../../input/field-error.js';
import type { StepRuntime } from '../step-runtime.js';
import { livingNodes, loseTrackOfPodsOn } from './nodes.js';

/** A Job waits for 10 s and then for 20 s before it replaces a pod that has failed. */
const NEXT_POD_MS = 30_000;

const giveUp = {
  timeout: withRole('patience', text('a duration with its unit, such as 30s'))
    .optional()
    .describe('When to give up. By default, when no pod has left for 20s, or for 2m on real nodes.'),
  blocked: yesOrNo.optional().describe('It is expected to be blocked until it gives up.'),
};

const whichPods = {
  node: nodes.describe("Only a workload's pods on these nodes."),
  count: whole('a whole number of pods', 1, 10_000)
    .optional()
    .describe("Only so many of a workload's pods, the oldest first."),
};

interface PodChoice {
  node?: NodeChoice;
  count?: number;
}

/** The steps that take pods away, or out of service, by other means than a taint. */
export const DISRUPTION_STEPS = {
  drain: defineStep(
    {
      drain: nodeChoice.describe(
        'Cordons a node, evicts its pods as kubectl drain does, and waits until they are gone. One node stays cordoned. Several nodes are a rolling upgrade: they take turns, and each is uncordoned.',
      ),
      ...giveUp,
    },
    {
      kind: 'action',
      logged: 'unknown',
      example: '1',
      guide: 'workload.md#write-your-own-test',
      validate(step, plan) {
        const { forecast } = plan;
        const numbers = livingNodes(plan, step.drain, 'drain');
        for (const number of numbers) {
          forecast.updateTaints(number, numbers.length > 1 ? { remove: [CORDON] } : { add: [CORDON] });
          loseTrackOfPodsOn(number, plan);
          if (step.kubectl?.drain?.podSelector !== undefined) continue;
          // On a failed node the pods are evicted, and the drain is blocked only because they stay Terminating.
          if (!step.blocked || forecast.failedNodes.has(number)) forecast.drain(number);
        }
        planEviction(step, plan);
      },
      aim: ({ drain, blocked }) => ({ disturbs: { nodes: drain, of: blocked ? 'guarded' : 'all' } }),
      run({ drain, timeout, blocked, kubectl }, steps) {
        const [{ runtime }, { disablesEviction, ...manner } = {}] = [steps.t, kubectl?.drain];
        const { gracePeriodSeconds } = kubectl?.drain ?? {};
        const remove = (life: PodLife) => new TestPod(runtime, life).delete({ gracePeriodSeconds });
        return drainNodes(
          runtime,
          steps.nodes(drain),
          { timeout, blocked },
          { ...manner, ...(disablesEviction && { remove }) },
        );
      },
    },
  ),

  evict: defineStep(
    {
      evict: podName.describe(
        "Evicts a pod, or a workload's pods, through the Eviction API, and waits until they are gone.",
      ),
      ...whichPods,
      ...giveUp,
    },
    {
      kind: 'action',
      logged: 'nothing',
      example: 'web',
      guide: 'workload.md#write-your-own-test',
      validate(step, plan) {
        const target = planPods(step.evict, 'evict', step, plan);
        plan.loseTrackOf(step.evict);
        if (target.kind === 'Pod' && !step.blocked) plan.forecast.delete(target);
        planEviction(step, plan);
      },
      aim: ({ evict, node }) => aimAt(evict, node),
      async run({ evict, timeout, blocked, ...choice }, runtime) {
        const pods = await choosePods(runtime, evict, choice, 'pod', (pod) => !pod.deleted);
        await evictPods(
          runtime.t.runtime,
          pods.map(({ life }) => life),
          { timeout, blocked },
        );
      },
    },
  ),

  recreatePods: defineStep(
    {
      recreatePods: nodeChoice.describe(
        'Deletes each pod of these nodes that has an owner, and waits until every workload is whole again or can get no further. After a taint, this shows a missing toleration.',
      ),
    },
    {
      kind: 'action',
      logged: 'nothing',
      example: 'all',
      validate: (step, plan) => void livingNodes(plan, step.recreatePods, 'recreatePods'),
      aim: ({ recreatePods }) => ({ disturbs: { nodes: recreatePods } }),
      run: ({ recreatePods }, runtime) => runtime.t.recreatePods(runtime.nodes(recreatePods)),
    },
  ),

  finish: defineStep(
    {
      finish: podName.describe("Makes the containers of a pod, or of a workload's running pods, exit with 0."),
      failed: yesOrNo.optional().describe('They exit with 1.'),
      restart: yesOrNo.optional().describe('With restartPolicy Always: restart them, and do not end the pod.'),
      ...whichPods,
    },
    {
      kind: 'action',
      logged: 'nothing',
      example: 'batch',
      guide: 'simulation.md',
      validate(step, plan) {
        planPods(step.finish, 'finish', step, plan);
        plan.needs.kubelet = 'simulated';
      },
      aim: ({ finish, node }) => aimAt(finish, node),
      async run({ finish, failed, restart, ...choice }, runtime) {
        const isRunning = (pod: TestPod) => pod.phase === 'Running' && !pod.deleted;
        const pods = await choosePods(runtime, finish, choice, 'running pod', isRunning);
        await Promise.all(pods.map((pod) => pod.finish({ failed, restart })));
      },
    },
  ),

  crashLoop: defineStep(
    {
      crashLoop: podName.describe(
        "Makes the containers of a pod, or of a workload's pods and of all their replacements, crash again and again. The pods stay unready.",
      ),
      count: whichPods.count.describe(
        "Only so many of a workload's pods, the oldest first. Their replacements are healthy.",
      ),
    },
    {
      kind: 'action',
      logged: 'nothing',
      example: 'web',
      guide: 'simulation.md',
      aim: noAim,
      validate(step, plan) {
        planPods(step.crashLoop, 'crashLoop', step, plan);
        plan.needs.kubelet = 'simulated';
      },
      async run({ crashLoop: name, count }, runtime) {
        const target = runtime.objects.findMember(name) ? undefined : runtime.find(name);
        if (target instanceof PodGroup) return target.crashLoop({ count });
        const [pod] = await choosePods(runtime, name, {}, 'pod', ({ deleted }) => !deleted);
        return pod?.crashLoop();
      },
    },
  ),
};

function aimAt(pod: string, node?: NodeChoice): Aim {
  return node === undefined ? {} : { disturbs: { nodes: node, of: { pod } } };
}

function planEviction({ timeout, blocked }: DrainOptions, plan: Plan): void {
  at(['timeout'], () => checkDrainOptions('This step', { timeout }));
  plan.needs.drains = true;
  const { forecast, scale } = plan;
  const waitMs = timeout === undefined ? PATIENCE_MS.simulated : scale.patienceMs(parseDuration(timeout));
  if (blocked) forecast.advanceTo(forecast.now + waitMs);
}

function planPods(name: string, verb: string, { node, count }: PodChoice, plan: Plan): ForecastObject {
  const set = plan.forecast.objects.findMember(name);
  const target = set ?? plan.pod(name, verb);
  if (target.deletedAt !== undefined && !plan.allowsFor(target))
    throw new FieldError([verb], `${target.kind} ${target.name} is gone by this step. Create it again first.`);
  if ((set ?? target.kind === 'Pod') && (node ?? count) !== undefined) {
    const extra = node === undefined ? 'count' : 'node';
    throw new FieldError([extra], `${set ? name : target.name} is a single pod. Remove "${extra}".`, 'key');
  }
  if (node !== undefined) livingNodes(plan, node, 'node');
  return target;
}

/** A workload may be about to make the pods that the step is meant for, so this waits for them. */
async function choosePods(
  steps: StepRuntime,
  name: string,
  { node, count }: PodChoice,
  noun: string,
  fits: (pod: TestPod) => boolean,
): Promise<TestPod[]> {
  const { runtime } = steps.t;
  const names = node === undefined ? undefined : steps.nodes(node).map((each) => each.name);
  const found = () => steps.pods(name).filter((pod) => fits(pod) && (names?.includes(pod.node ?? '') ?? true));
  const isStarting = (pod: TestPod) => pod.phase === 'Pending' && pod.life.node?.ready === 'True';
  const enough = () => found().length >= (count ?? 1);
  if (!(await runtime.until(enough, runtime.allowForPods(NEXT_POD_MS)))) {
    const where = names ? ` on ${names.join(', ')}` : '';
    throw new InputError(`${name} has ${count ? `fewer than ${count} ${noun}s` : `no ${noun}`}${where}.`);
  }
  await runtime.until(() => !steps.pods(name).some(isStarting), runtime.allowForPods(runtime.budgetMs));
  return found().slice(0, count);
}
