import { z } from 'zod';
import { builtInLabels } from '../../cluster/simulated/simulated-nodes.js';
import { scaled, scalingOf } from '../../input/autoscalers.js';
import { finishesAtInstall, hookOf } from '../../input/hooks.js';
import { isA, isKnownClusterWide, titleOf } from '../../input/kinds.js';
import { groupBy } from '../../support/group-by.js';
import { isCustomResource } from '../../input/custom-resource.js';
import { podLabelsOf, type PodSpec, podSpecOf, replicasOf } from '../../input/pod-spec.js';
import { storedToleration } from '../../input/tolerations.js';
import { blockingTaints, type Toleration } from '../../model/kubernetes/toleration.js';
import { nodesMatching } from '../../install/node-demands.js';
import { nodesOf } from '../../script/node-pools.js';
import { aimAtNodesIn } from '../placing/aims.js';
import { defineStep } from '../define-step.js';
import { namespace, nodes, text, withRole, yesOrNo } from '../fields.js';
import type { NodeChoice } from '../../script/node-choice.js';
import type { Plan } from '../plan.js';
import { at } from '../../input/field-error.js';
import { valueAt } from '../../input/json.js';
import type { KubeObject } from '../../input/objects.js';

export const scheduled = withRole('detail', yesOrNo)
  .optional()
  .describe('Have the scheduler place a bare pod, so that NoSchedule counts.');
export const noWait = yesOrNo.optional().describe('Go on without waiting until it runs.');
const validate = yesOrNo
  .optional()
  .describe('With false, a field that the cluster does not know is sent, as with kubectl --validate=false.');

export const CREATE_STEP = {
  create: defineStep(
    {
      create: z
        .union([text("a file's name"), z.record(z.string(), z.unknown())], { error: "a file's name or a manifest" })
        .describe(
          'Creates all that a file, a folder or a rendered chart holds, or an inline manifest, and waits until its pods run. A path counts from the step file. ${node.1} in it becomes the name of node 1.',
        ),
      node: nodes.describe(
        'Where its pods may run: on every node by default. A bare pod is bound to the first that it selects.',
      ),
      namespace: namespace.describe('The namespace of the objects that name none, as with kubectl -n.'),
      scheduled,
      noWait,
      validate,
    },
    {
      kind: 'action',
      logged: 'pods',
      example: 'pod.yaml',
      guide: 'simulation.md#what-create-makes-of-a-chart',
      traits: ({ create, validate, kubectl }) => ({
        manifest: { source: create, files: kubectl?.files, isValidated: validate !== false },
      }),
      aim: (_, created) => aimAtNodesIn(created.filter((one) => !podSpecOf(one) && !isA(one, 'PersistentVolume'))),
      validate(step, plan) {
        plan.nodesNamedIn(plan.manifests.get(step), 'create');
        plan.nodes(step.node);
        const scalings = groupBy(
          [...plan.manifests.values()].flat().flatMap((object) => scalingOf(object) ?? []),
          ({ reference }) => `${reference.kind} ${reference.name}`,
        );
        for (const object of lastingOf(plan.manifests.get(step) ?? [])) {
          const { kind, metadata } = object;
          const spec = podSpecOf(object);
          const name = metadata?.name ?? `${metadata?.generateName ?? ''}(${plan.forecast.objects.all.length + 1})`;
          const written = spec && (spec.tolerations ?? []).map(storedToleration);
          const open = nodesOpenTo(written, plan);
          const heedsTaints = kind !== 'Pod' || !!step.scheduled || (!!step.kubectl && !spec?.nodeName);
          const scheduled = (kind === 'Pod' && heedsTaints && open.length === 0) || !!hookOf(object) || step.scheduled;
          const expected = expectedNodes(plan, step.node, spec, heedsTaints ? open : []);
          const nodes = kind === 'Pod' && !scheduled ? expected.slice(0, 1) : expected;
          if (kind !== 'Pod') plan.needs.workloads = true;
          const [count, scaling] = [replicasOf(object), scalings.get(titleOf(object))?.[0]];
          const replicas = scaling && typeof count === 'number' ? scaled(count, scaling) : count;
          const [labels, mayUseAnyNode] = [podLabelsOf(object), step.node === undefined];
          const gracePeriodSeconds = spec?.terminationGracePeriodSeconds as number | undefined;
          const isUncertain = isDeletedByKubernetes(object);
          const planned = {
            kind,
            name,
            namespace: namespaceOf(object),
            written,
            labels,
            replicas,
            nodes,
            scheduled,
            mayUseAnyNode,
          };
          at(['create'], () =>
            plan.create({ ...planned, gracePeriodSeconds, isUncertain, isFinished: finishesAtInstall(object) }),
          );
        }
      },
      async run(step, runtime) {
        const manifests = (runtime.manifests.get(step) ?? []).map((object) => runtime.filled(object));
        for (const { kind, metadata: { name = '', namespace } = {} } of manifests)
          await runtime.untilNameIsFree({ kind, name, namespace });
        const options = {
          scheduled: step.scheduled,
          wait: (step.noWait ?? runtime.nextStep?.expectsPending) ? false : undefined,
          validate: step.validate,
          heedsTaints: !!step.kubectl,
          leavesOperators: !step.noWait && manifests.some(isCustomResource) && runtime.putsOffWait(),
        };
        await runtime.placing.creating(step.node, async (on) => {
          for (const object of await runtime.t.create(manifests, { ...options, on })) runtime.add(object);
        });
      },
    },
  ),
};

function namespaceOf(object: KubeObject): string | undefined {
  return isKnownClusterWide(object) ? undefined : object.metadata?.namespace;
}

/** The objects that are still there when the install has ended. A hook gives way to a later object of its name. */
function lastingOf(objects: readonly KubeObject[]): KubeObject[] {
  const turnOf = (object: KubeObject) => ({ pre: 0, main: 1, post: 2 })[hookOf(object)?.phases.at(-1) ?? 'main'];
  const namesakes = groupBy(objects, (object) => `${object.metadata?.namespace ?? ''} ${titleOf(object)}`);
  return [...namesakes.values()]
    .flatMap((some) => some.filter((one) => !some.some((other) => turnOf(other) > turnOf(one))))
    .filter((object) => !isA(object, 'Namespace') && !hookOf(object)?.isRemoved);
}

/** A Job may have a time to live, and the garbage collector takes an object whose owner has gone. */
function isDeletedByKubernetes(object: KubeObject): boolean {
  const paths = [
    ['spec', 'ttlSecondsAfterFinished'],
    ['metadata', 'ownerReferences'],
  ];
  return paths.some((path) => valueAt(object, path) !== undefined);
}

/** The nodes whose taints do not keep the scheduler from placing a pod with these tolerations. */
function nodesOpenTo(tolerations: Toleration[] | undefined, { numbers, forecast }: Plan): number[] {
  return numbers.filter((number) => blockingTaints(tolerations ?? [], forecast.taintsOn(number)).length === 0);
}

/** For the forecast: those of the step's nodes that it selects, and of those the `open` ones if there are any. */
function expectedNodes(plan: Plan, choice: NodeChoice | undefined, spec: PodSpec = {}, open: number[]): number[] {
  const named = choice === undefined ? plan.numbers : plan.nodes(choice);
  const pooled = nodesOf(plan.pools).map(({ labels }, index) => ({
    number: index + 1,
    name: '',
    labels: { ...builtInLabels('', labels), ...labels },
  }));
  const narrowed = (numbers: number[], to: number[]) => {
    const left = numbers.filter((number) => to.includes(number));
    return left.length > 0 ? left : numbers;
  };
  const selected = nodesMatching(spec, pooled).map(({ number }) => number);
  return narrowed(narrowed(named, selected), open);
}
