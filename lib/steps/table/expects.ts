import { z } from 'zod';
import { checkMatching } from '../../input/matching.js';
import { parseTaint } from '../../model/kubernetes/taint.js';
import { parseToleration } from '../../model/kubernetes/toleration.js';
import { nextDueAt } from '../../model/waits.js';
import { parseDuration } from '../../support/duration.js';
import { boundsOf } from '../../script/assertions/gone-after.js';
import { keepReady } from '../../script/assertions/keeping.js';
import { livePodsOf, type Subject, subjectOf } from '../../script/assertions/subject.js';
import { untilSettled } from '../../script/runtime/settle.js';
import type { Workload } from '../../script/verbs/workload.js';
import { defineStep } from '../define-step.js';
import { type Expectation, EXPECTATIONS, type Field } from '../expectations.js';
import { nodes, objectName, oneOf, pod, text, texts, whole, withRole } from '../fields.js';
import type { ForecastObject } from '../forecast.js';
import { type Plan, SELECTION } from '../plan.js';
import { at, eachAt, FieldError } from '../../input/field-error.js';
import type { StepRuntime } from '../step-runtime.js';

const duration = text('a duration with its unit, such as 10s').optional();

const FIELDS = {
  expect: oneOf(...(Object.keys(EXPECTATIONS) as (keyof typeof EXPECTATIONS)[])).describe('Says what should be true.'),
  pod: pod.describe('Which pods: web, statefulset/db or app=store. By default, the only one, or everything.'),
  object: objectName.optional().describe('For exists and absent: any object as kind/name, such as configmap/settings.'),
  matching: z
    .record(z.string(), z.unknown(), { error: 'a mapping of fields, such as { status: { phase: Done } }' })
    .optional()
    .describe('For exists and absent: the fields that the object has. Others may be anything.'),
  within: withRole('patience', duration).describe('How long it has to come true.'),
  for: withRole('length', duration).describe('How long it must then stay true.'),
  after: duration.describe(
    'For evicted: how long after the taint. For gone: how long after the eviction. For exists and absent: how long after the last change.',
  ),
  node: nodes.describe('For runsOn and tainted: which nodes. For evicted and gone: only the pods on these.'),
  taints: texts('a taint such as key=value:NoExecute, or a list of them')
    .optional()
    .describe('For tolerates, unschedulable and tainted.'),
  toleration: texts('a toleration such as "key:NoExecute for 300s", or a list of them')
    .optional()
    .describe('For hasToleration and lacksToleration.'),
  status: z
    .record(z.string(), z.int({ error: 'a whole number for each counter' }), {
      error: 'a mapping, such as { readyReplicas: 2 }',
    })
    .optional()
    .describe("For status: the counters of the workload's status, and their values."),
};

type ExpectStep = z.infer<z.ZodObject<typeof FIELDS>>;

/** The steps that say what should happen. */
export const EXPECT_STEPS = {
  expect: defineStep(FIELDS, {
    kind: 'expectation',
    logged: 'nothing',
    example: 'ready',
    guide: 'reference/expectations.md',
    traits: ({ expect, after, toleration, matching }) => {
      const { of, isState, expectsPending, afterCountsFrom }: Expectation = EXPECTATIONS[expect];
      return {
        isState,
        expectsPending,
        expectsObject: of === 'object' ? { matching } : undefined,
        tolerations: toleration,
        dueAfter: afterCountsFrom === 'taint' ? after : undefined,
      };
    },
    validate(step, plan) {
      const expectation: Expectation = EXPECTATIONS[step.expect];
      checkFields(step, expectation);
      eachAt('taints', step.taints, parseTaint);
      eachAt('toleration', step.toleration, parseToleration);
      if (step.node !== undefined) plan.nodes(step.node);
      if (step.object !== undefined) plan.object(step.object, 'object');
      if (step.matching) at(['matching'], () => checkMatching(step.matching));
      plan.nodesNamedIn(step.matching, 'matching');
      const targets = planTargets(step, expectation, plan);
      if (expectation.checkStatusOf && targets[0]?.kind === SELECTION)
        throw new FieldError(['pod'], 'a status belongs to one workload. Name its kind too, as in statefulset/db.');
      for (const { kind } of targets) expectation.checkStatusOf?.(kind, Object.keys(step.status ?? {}));
      planTime(step, expectation, targets, plan);
    },
    aim({ expect, pod }) {
      const { of, isEffect }: Expectation = EXPECTATIONS[expect];
      return of === 'nodes' || of === 'object' ? {} : { mentions: { pod, how: isEffect && 'leaves' } };
    },
    async run(step, runtime) {
      const { t, lastDisruption } = runtime;
      const { of, isState, check }: Expectation = EXPECTATIONS[step.expect];
      const subject =
        of === 'nodes' || of === 'object'
          ? subjectOf(t)
          : of === 'anything'
            ? oneOrAll(runtime, step.pod)
            : runtime.subject(step.pod);
      await runtime.untilEvictionIsNear(step.pod);
      const since = lastDisruption.moment;
      const timing = {
        within: step.within,
        for: step.for,
        since: of !== 'object' && lastDisruption.isFirstAbout(subject.label) ? since : undefined,
      };
      // "Taint, and expect it to be ready" at the end of a file asks how things end up, and not how they are for now.
      const isAboutEnd = isState && runtime.isAtEnd && timing.since && (step.within ?? step.for) === undefined;
      if (isAboutEnd && hasPodsToMove(subject)) await untilSettled(t.runtime, t.runtime.signal);
      return check({
        subject,
        object: () => runtime.named.object(step.object ?? ''),
        matching: runtime.filled(step.matching),
        workload: () => runtime.find(step.pod) as Workload,
        nodes: () => (step.node === undefined && of !== 'nodes' ? undefined : runtime.nodes(step.node)),
        following: (ofNodes) => runtime.placing.following(step.node ?? 1, subject, ofNodes),
        timing,
        since,
        after: step.after,
        taints: [step.taints ?? []].flat(),
        tolerations: [step.toleration ?? []].flat(),
        status: step.status ?? {},
      });
    },
  }),

  keepReady: defineStep(
    {
      keepReady: whole('a number of pods, from 1', 1, 100_000).describe(
        'From here to the end, a workload has at least this many ready pods.',
      ),
      pod: pod.describe('Which pods: web, statefulset/db or app=store. By default, each workload.'),
    },
    {
      kind: 'expectation',
      logged: 'nothing',
      example: '2',
      guide: 'step-files.md#expectations',
      traits: () => ({ isState: true }),
      validate(step, plan) {
        if (step.pod === undefined && plan.forecast.objects.withPods.length > 1) return;
        const { kind, name } = plan.pod(step.pod);
        if (kind === 'CronJob')
          throw new FieldError(['pod'], `CronJob ${name} has no number of pods to keep. Name another workload.`);
        if (kind === 'Pod' && step.keepReady > 1)
          throw new FieldError(['keepReady'], `${name} is a single pod. Write "keepReady: 1", or name a workload.`);
      },
      aim: ({ pod }) => ({ mentions: { pod, how: 'lasts' } }),
      run: (step, runtime) => keepReady(oneOrAll(runtime, step.pod), step.keepReady),
    },
  ),
};

/** With no name, the only pod or workload, or else everything. */
function oneOrAll(runtime: StepRuntime, name?: string): Subject {
  const hasOnlyOne = runtime.objects.withPods.length === 1 && !runtime.t.runtime.hasOperatorPods;
  return name === undefined && !hasOnlyOne ? runtime.everything() : runtime.subject(name);
}

function hasPodsToMove(subject: Subject): boolean {
  return livePodsOf(subject).some((life) => life.owner && nextDueAt(life, subject.runtime.timeline) !== Infinity);
}

const NAMES: Field[] = ['pod', 'object'];

function checkFields(step: ExpectStep, { takes, needs, afterCountsFrom }: Expectation): void {
  const what = `"expect: ${step.expect}"`;
  const extra = Object.keys(step).find(
    (field) =>
      !['expect', 'kubectl'].includes(field) &&
      !(field === 'namespace' ? NAMES : [field as Field]).some((one) => takes.includes(one)),
  );
  if (extra) throw new FieldError([extra], `${what} has no field "${extra}". It takes ${takes.join(', ')}.`, 'key');
  if (needs && step[needs] === undefined)
    throw new FieldError(['expect'], `${what} needs the field "${needs}". Add it.`);
  const empty = (['taints', 'toleration', 'status'] as const).find(
    (field) => Object.keys(step[field] ?? [0]).length === 0,
  );
  if (empty) throw new FieldError([empty], 'this is empty, so nothing would be checked. Name at least one.');
  const clash =
    step.after &&
    (['for', ...(afterCountsFrom === 'eviction' ? [] : ['within'])] as Field[]).find((field) => field in step);
  if (clash) throw new FieldError([clash], `"after" already says when. Remove "${clash}".`, 'key');
}

/** The pods and workloads that the step is about. */
function planTargets(step: ExpectStep, { of }: Expectation, plan: Plan): ForecastObject[] {
  const { objects } = plan.forecast;
  if (of === 'nodes' || of === 'object') return [];
  const all = objects.withPods;
  if (of === 'anything' && step.pod === undefined && all.length > 0) return all;

  const set = of === 'workload' ? undefined : objects.findMember(step.pod);
  const target = set ?? plan.pod(step.pod);
  if (of === 'workload' && target.kind === 'Pod')
    throw new FieldError(
      ['pod'],
      `"expect: ${step.expect}" is about a workload, and ${target.name} is a bare pod. Name a workload.`,
    );
  return [target];
}

/** Lets the forecast's time pass as the step will. */
function planTime(
  step: ExpectStep,
  { waitsForEviction, afterCountsFrom }: Expectation,
  targets: ForecastObject[],
  plan: Plan,
): void {
  const { forecast, timing } = plan;
  const msOf = (field: 'within' | 'for' | 'after') => {
    const written = step[field];
    if (written === undefined) return undefined;
    const ms = at([field], () => parseDuration(written));
    return field === 'within' ? plan.scale.patienceMs(ms) : plan.scale.ms(ms);
  };
  const [withinMs, forMs, afterMs] = [msOf('within'), msOf('for'), msOf('after')];
  if (forMs === 0) throw new FieldError(['for'], 'nothing can go wrong in no time. Give it a length, or remove "for".');
  if (afterCountsFrom === 'eviction' && step.after !== undefined) {
    const { after, within } = step;
    at(['within'], () => boundsOf(after, within, timing.lagBudgetMs));
    if (plan.needs.kubelet === 'simulated')
      throw new FieldError(
        ['after'],
        'this needs a real kubelet, and an earlier step needs a simulated node. Split the file.',
        'key',
      );
    plan.needs.kubelet = 'real';
  }
  for (const target of waitsForEviction ? targets : []) {
    const limit =
      forecast.now + (afterCountsFrom === 'taint' ? (afterMs ?? withinMs ?? Infinity) : (withinMs ?? Infinity));
    const due = limit === Infinity ? plan.evictedAt(target) : (target.deletedAt ?? forecast.dueAt(target));
    if (due !== Infinity) forecast.advanceTo(Math.min(due, limit));
  }
  const operatorMs = afterCountsFrom === 'write' && step.after !== undefined ? parseDuration(step.after) : 0;
  forecast.advanceTo(forecast.now + (forMs ?? operatorMs));
}
