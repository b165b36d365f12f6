import { z } from 'zod';
import { podSpecOf, replicasOf } from '../../../manifest/pod-spec.js';
import { storedToleration } from '../../../manifest/tolerations.js';
import { FAILURE_KEYS } from '../../../model/kubernetes/default-tolerations.js';
import { parseToleration, type Toleration } from '../../../model/kubernetes/toleration.js';
import { TestPod } from '../../pod.js';
import type { Workload } from '../../workload.js';
import { defineStep } from '../define-step.js';
import { node, nodeNumber, objectName, pod, text, texts, whole, yesOrNo } from '../fields.js';
import { checkLimit } from '../limits.js';
import { at, eachAt, StepError } from '../step-error.js';
import type { StepRuntime } from '../step-runtime.js';

const POD_NAME = /^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/;

const tolerations = texts('a toleration such as "key=value:NoExecute for 8s", or a list of them');
const tolerates = tolerations.optional().describe('Each as key[=value][:Effect][ for 8s].');
const gracePeriodSeconds = whole('a whole number of seconds', 0, 86_400).optional();
const scheduled = yesOrNo.optional().describe('Have the scheduler place a bare pod, so that NoSchedule counts.');
const noWait = yesOrNo.optional().describe('Go on without waiting until it runs.');

function tolerationsAt(field: string, given?: string | string[]): Toleration[] {
  if (Array.isArray(given)) at([field], () => checkLimit('tolerations', given.length));
  return eachAt(field, given, parseToleration);
}

function podOptions(step: { node?: number; tolerates?: string | string[]; noWait?: boolean }, runtime: StepRuntime) {
  return {
    on: step.node === undefined ? undefined : runtime.node(step.node),
    tolerates: step.tolerates === undefined ? undefined : [step.tolerates].flat(),
    wait: step.noWait ? false : undefined,
  };
}

/** The steps that create, change and delete pods and other objects. */
export const OBJECT_STEPS = {
  create: defineStep(
    {
      create: z
        .union([text("a file's name"), z.record(z.string(), z.unknown())], { error: "a file's name or a manifest" })
        .describe('Creates a manifest: inline, or a file or folder beside this file.'),
      node: z
        .union([nodeNumber, z.array(nodeNumber).min(1)], { error: "a node's number, or a list of them" })
        .optional()
        .describe('Where its pods may run. A bare pod is bound to the first.'),
      scheduled,
      noWait,
    },
    {
      validate(step, plan) {
        const named = [...new Set([step.node ?? 1].flat())].map((number) => plan.node(number));
        for (const object of plan.manifests.get(step) ?? []) {
          const { kind, metadata } = object;
          const spec = podSpecOf(object);
          const name = metadata?.name ?? `${metadata?.generateName ?? ''}(${plan.forecast.objects.all.length + 1})`;
          const written = spec && (spec.tolerations ?? []).map(storedToleration);
          const nodes = kind === 'Pod' ? named.slice(0, 1) : named;
          if (kind !== 'Pod') plan.needs.workloads = true;
          const replicas = replicasOf(object);
          at(['create'], () => plan.create({ kind, name, written, replicas, nodes, scheduled: step.scheduled }));
        }
      },
      async run(step, runtime) {
        const on = step.node === undefined ? undefined : [step.node].flat().map((number) => runtime.node(number));
        const options = { on, scheduled: step.scheduled, wait: step.noWait ? false : undefined };
        for (const manifest of runtime.manifests.get(step) ?? []) {
          const { kind, metadata } = manifest;
          await runtime.untilNameIsFree({ kind, name: metadata?.name ?? '' });
          for (const object of await runtime.t.create(manifest, options))
            runtime.objects.add({ kind, name: object.name, object, hasPods: podSpecOf(manifest) !== undefined });
        }
      },
    },
  ),

  run: defineStep(
    {
      run: text("a pod's name").describe('Creates an idle pod of this name.'),
      node,
      tolerates,
      gracePeriodSeconds,
      scheduled,
      noWait,
    },
    {
      validate(step, plan) {
        const name = step.run;
        if (!POD_NAME.test(name))
          throw new StepError(
            ['run'],
            'this is not a pod\'s name. Use small letters, digits, "-" and "."; for a file, use create.',
          );
        if (/\.(ya?ml|json)$/.test(name))
          throw new StepError(['run'], "run takes a pod's name. For a file, use create.");
        const written = tolerationsAt('tolerates', step.tolerates);
        const nodes = [plan.node(step.node)];
        at(['run'], () => plan.create({ kind: 'Pod', name, written, replicas: 1, nodes, scheduled: step.scheduled }));
      },
      async run(step, runtime) {
        const { run: name, gracePeriodSeconds, scheduled } = step;
        await runtime.untilNameIsFree({ kind: 'Pod', name });
        runtime.addPod(await runtime.t.pod({ name, gracePeriodSeconds, scheduled, ...podOptions(step, runtime) }));
      },
    },
  ),

  delete: defineStep(
    { delete: objectName.describe('Deletes a pod or another object.'), gracePeriodSeconds },
    {
      validate: (step, { forecast }) => forecast.delete(at(['delete'], () => forecast.objects.find(step.delete))),
      async run(step, { objects }) {
        const { object } = objects.find(step.delete);
        if (!(object instanceof TestPod)) await object.delete();
        else if (!object.gone) await object.delete({ gracePeriodSeconds: step.gracePeriodSeconds });
      },
    },
  ),

  recreate: defineStep(
    {
      recreate: objectName.describe('Makes a new pod of the same name, or has a workload replace its pods.'),
      node: node.describe('Another node for it.'),
      tolerates,
      noWait,
    },
    {
      validate({ recreate, node, tolerates }, plan) {
        const old = plan.pod(recreate, 'recreate');
        if (old.kind !== 'Pod' && (node ?? tolerates) !== undefined)
          throw new StepError(
            [node ? 'node' : 'tolerates'],
            `a ${old.kind}'s new pods come from its template. Use rollOut.`,
          );
        if (old.kind !== 'Pod' && old.deletedAt !== undefined)
          throw new StepError(['recreate'], `this ${old.kind} has been deleted. Use create.`);
        const written = tolerates === undefined ? old.written : tolerationsAt('tolerates', tolerates);
        plan.replace({ ...old, written, nodes: node === undefined ? old.nodes : [plan.node(node)], step: plan.index });
      },
      async run(step, runtime) {
        const { object } = runtime.objects.find(step.recreate);
        if (object instanceof TestPod) runtime.addPod(await object.recreate(podOptions(step, runtime)));
        else await object.recreatePods();
      },
    },
  ),

  tolerate: defineStep(
    { tolerate: tolerations.describe("Edits or adds to a live pod's tolerations."), pod },
    {
      validate(step, plan) {
        const target = plan.pod(step.pod);
        plan.forecast.tolerate(target, tolerationsAt('tolerate', step.tolerate));
        checkLimit('tolerations', (target.tolerations?.length ?? 0) - FAILURE_KEYS.length);
      },
      run: (step, runtime) => Promise.all(runtime.pods(step.pod).map((each) => each.tolerate(step.tolerate))),
    },
  ),

  rollOut: defineStep(
    { rollOut: objectName.describe("Replaces the tolerations in a workload's template."), tolerates: tolerations },
    {
      validate(step, plan) {
        const old = plan.pod(step.rollOut, 'rollOut');
        if (old.kind === 'Pod')
          throw new StepError(['rollOut'], 'a bare pod has no template. Use tolerate or recreate.');
        const written = tolerationsAt('tolerates', step.tolerates);
        if (old.deletedAt === undefined) plan.replace({ ...old, written });
      },
      run: (step, { objects }) =>
        (objects.find(step.rollOut).object as Workload).setTolerations([step.tolerates].flat()),
    },
  ),
};
