import { z } from 'zod';
import { objectsIn, valueAt } from '../../input/json.js';
import { podSpecPathOf } from '../../input/pod-spec.js';
import { FAILURE_KEYS } from '../../model/kubernetes/default-tolerations.js';
import { parseToleration, type Toleration } from '../../model/kubernetes/toleration.js';
import { checkPatch } from '../../script/verbs/objects/changes.js';
import { isThere } from '../../script/verbs/objects/object.js';
import { ONLY_OWN_NAMESPACE } from '../../script/verbs/idle-pods.js';
import { isSelector } from '../../script/verbs/operator-pods/reference.js';
import { TestPod } from '../../script/verbs/pod.js';
import { Selection } from '../../script/verbs/selection.js';
import { Workload } from '../../script/verbs/workload.js';
import { defineStep, noAim } from '../define-step.js';
import { labels, namespace, nodes, objectName, pod, podName, text, tolerations, whole, withRole } from '../fields.js';
import { checkLimit } from '../limits.js';
import { checkLabels } from '../../script/node-pools.js';
import { aimAtNodesIn } from '../placing/aims.js';
import { deletePods, noteMissing } from '../pasted/delete-pods.js';
import { SELECTION } from '../plan.js';
import { at, eachAt, FieldError } from '../../input/field-error.js';
import { CREATE_STEP, noWait, scheduled } from './create.js';
import { CLAIM_FIELDS, planClaim } from './devices.js';

const POD_NAME = /^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/;

const tolerates = withRole('detail', tolerations)
  .optional()
  .describe('Its tolerations, each as key[=value][:Effect][ for 8s].');
const gracePeriodSeconds = withRole('detail', whole('a whole number of seconds', 0, 86_400)).optional();

function tolerationsAt(field: string, given?: string | string[]): Toleration[] {
  if (Array.isArray(given)) at([field], () => checkLimit('tolerations', given.length));
  return eachAt(field, given, parseToleration);
}

function podNameIn(reference: string): string {
  return reference.replace(/^pod\//i, '');
}

/** By a label, by a name alone or as `pod/NAME`. A name alone may also be that of another of the file's objects. */
function namesPods(name: string): boolean {
  return isSelector(name) || !name.includes('/') || /^(po|pods?)\//i.test(name);
}

function podOptions(step: { tolerates?: string | string[]; noWait?: boolean }) {
  return {
    tolerates: step.tolerates === undefined ? undefined : [step.tolerates].flat(),
    wait: step.noWait ? false : undefined,
  };
}

/** The steps that create, change and delete pods and other objects. */
export const OBJECT_STEPS = {
  ...CREATE_STEP,

  run: defineStep(
    {
      run: text("a pod's name").describe('Creates an idle pod of this name.'),
      node: nodes.describe('Which node, by number or label. Of several, it gets the first, or any if it is scheduled.'),
      namespace: namespace.describe("Its namespace. The scenario's own by default."),
      labels: withRole('detail', labels)
        .optional()
        .describe('Its labels, by which a disruption budget or an affinity can select it.'),
      tolerates,
      gracePeriodSeconds: gracePeriodSeconds.describe('Its grace period. 1 by default.'),
      preStopSeconds: whole('a whole number of seconds', 1, 86_400)
        .optional()
        .describe('Gives it a preStop hook that sleeps this long. It needs Kubernetes 1.30 or later.'),
      ...CLAIM_FIELDS,
      scheduled,
      noWait,
    },
    {
      kind: 'action',
      logged: 'pods',
      example: 'web-0',
      traits({ run, preStopSeconds = 0, gracePeriodSeconds = 1 }) {
        const scaledMs = 1000 * Math.min(preStopSeconds, gracePeriodSeconds);
        return scaledMs > 0 ? { podTime: { fixedMs: 0, scaledMs, what: `the preStop hook of Pod ${run}` } } : {};
      },
      aim: noAim,
      validate(step, plan) {
        const name = step.run;
        if (!POD_NAME.test(name))
          throw new FieldError(
            ['run'],
            'this is not a pod\'s name. Use small letters, digits, "-" and "."; for a file, use create.',
          );
        if (/\.(ya?ml|json)$/.test(name))
          throw new FieldError(['run'], "run takes a pod's name. For a file, use create.");
        const written = tolerationsAt('tolerates', step.tolerates);
        at(['labels'], () => checkLabels(step.labels ?? {}));
        const claim = planClaim(step, plan);
        if (claim && (step.namespace ?? 'default') !== 'default')
          throw new FieldError(['namespace'], ONLY_OWN_NAMESPACE);
        const choice = claim?.devices[0]?.node ?? step.node;
        const mayUseAnyNode = choice === undefined;
        const nodes = (mayUseAnyNode ? plan.numbers : plan.nodes(choice)).slice(0, step.scheduled ? undefined : 1);
        at(['run'], () =>
          plan.create({
            kind: 'Pod',
            name,
            namespace: step.namespace,
            written,
            labels: step.labels,
            gracePeriodSeconds: step.gracePeriodSeconds ?? 1,
            claim: claim && { devices: claim.devices.map(({ id }) => id), tolerations: claim.tolerations },
            replicas: 1,
            nodes,
            scheduled: step.scheduled,
            mayUseAnyNode,
          }),
        );
      },
      async run(step, runtime) {
        const { run: name, namespace, labels, gracePeriodSeconds, preStopSeconds, scheduled } = step;
        await runtime.untilNameIsFree({ kind: 'Pod', name, namespace });
        const claim = await runtime.devices.createClaimOfStep(runtime.index);
        const options = { name, namespace, labels, gracePeriodSeconds, preStopSeconds, scheduled, claim };
        await runtime.placing.creating(step.node, async (on) =>
          runtime.add(await runtime.t.pod({ ...options, on, ...podOptions(step) })),
        );
      },
    },
  ),

  delete: defineStep(
    {
      delete: objectName.describe(
        'Deletes a pod, or any other object as kind/name. One pod of a StatefulSet has its own name, such as db-0.',
      ),
      namespace,
      gracePeriodSeconds: gracePeriodSeconds.describe("In place of the pod's own grace period."),
    },
    {
      kind: 'action',
      logged: 'nothing',
      example: 'web-0',
      traits: (step) => ({ changesObject: !namesPods(step.delete) }),
      aim: noAim,
      validate({ delete: name, kubectl: { ignoresMissing } = {} }, plan) {
        const { forecast } = plan;
        if (!namesPods(name) && !plan.objectToChange(name, 'delete', ignoresMissing)) return;
        if (forecast.objects.findMember(podNameIn(name))) return;
        if (forecast.objects.named(name).length > 0 || !(plan.referenced(name, 'delete') ?? ignoresMissing))
          forecast.delete(at(['delete'], () => forecast.objects.find(name)));
        plan.loseTrackOf(name);
      },
      async run({ delete: name, gracePeriodSeconds, kubectl }, runtime) {
        if (kubectl && namesPods(name)) {
          await deletePods(runtime, name, { gracePeriodSeconds, ...kubectl });
          return;
        }
        if (kubectl?.ignoresMissing && !(await isThere(await runtime.named.object(name)))) {
          noteMissing(runtime, name);
          return;
        }
        if (runtime.objects.findMember(podNameIn(name))) {
          // A pod that is Terminating on a failed node goes only by force.
          if (gracePeriodSeconds === 0 && runtime.pods(podNameIn(name)).length === 0)
            await deletePods(runtime, name, { gracePeriodSeconds, wait: false });
          else await runtime.pod(podNameIn(name)).delete({ gracePeriodSeconds });
          return;
        }
        if (!namesPods(name) && runtime.objects.named(name).length === 0) {
          await (await runtime.named.object(name)).delete();
          return;
        }
        const referenced = runtime.objects.named(name).length > 0 ? undefined : runtime.referenced(name);
        const pods = (await referenced?.untilPods()) ?? [];
        const object = referenced ?? runtime.objects.find(name).object;
        if (object instanceof Selection) await Promise.all(pods.map((one) => one.delete({ gracePeriodSeconds })));
        else if (!(object instanceof TestPod)) await object.delete();
        else if (!object.gone) await object.delete({ gracePeriodSeconds });
      },
    },
  ),

  patch: defineStep(
    {
      patch: objectName.describe('Changes any object, as kind/name: also one that a setup or an operator made.'),
      namespace,
      with: z
        .record(z.string(), z.unknown(), { error: 'a merge patch, such as { spec: { replicas: 2 } }' })
        .describe('The fields to change, as for "kubectl patch --type merge". A list takes the place of the old one.'),
      noWait: noWait.describe('Go on without waiting until its operator has acted.'),
    },
    {
      kind: 'action',
      logged: 'unknown',
      example: 'store/main',
      guide: 'step-files.md#any-object',
      traits: () => ({ changesObject: true }),
      aim: (step) => aimAtNodesIn([step.patch, step.with]),
      validate(step, plan) {
        const target = plan.objectToChange(step.patch, 'patch');
        if (target?.deletedAt !== undefined && !plan.allowsFor(target))
          throw new FieldError(['patch'], `${target.kind} ${target.name} is gone by this step.`);
        const template = target && podSpecPathOf({ apiVersion: 'apps/v1', kind: target.kind });
        const given = template && target.kind !== 'Pod' ? valueAt(step.with, [...template, 'tolerations']) : undefined;
        // A time scale shortens these too, so it must keep their deadlines in order.
        if (target && given !== undefined) plan.replace({ ...target, written: objectsIn(given), isUncertain: true });
        if (target?.written) target.isUncertain = true;
        plan.nodesNamedIn(step.with, 'with');
        const kind = target?.kind ?? (/^(no|nodes?)\//i.test(step.patch) ? 'Node' : '');
        at(['with'], () => checkPatch(step.with, { apiVersion: 'v1', kind }));
      },
      async run(step, runtime) {
        const object = await runtime.named.object(step.patch);
        const wait = step.noWait || runtime.putsOffWait() ? false : undefined;
        await object.patch(runtime.filled(step.with), { wait });
      },
    },
  ),

  recreate: defineStep(
    {
      recreate: podName.describe(
        'Makes a new pod of the same name, and first removes the old one immediately if it is still there. A workload has its pods replaced.',
      ),
      node: nodes.describe('Another node for it. Of several, the first.'),
      tolerates,
      noWait,
    },
    {
      kind: 'action',
      logged: 'bare-pods',
      example: 'web-0',
      aim: noAim,
      validate({ recreate, node, tolerates }, plan) {
        const old = plan.pod(recreate, 'recreate');
        if (old.kind !== 'Pod' && (node ?? tolerates) !== undefined)
          throw new FieldError(
            [node ? 'node' : 'tolerates'],
            `a ${old.kind}'s new pods come from its template. Use rollOut.`,
          );
        if (old.kind !== 'Pod' && old.deletedAt !== undefined && !plan.allowsFor(old))
          throw new FieldError(['recreate'], `this ${old.kind} has been deleted. Use create.`);
        plan.loseTrackOf(recreate);
        if (plan.referenced(recreate, 'recreate')) return;
        const claim = old.kind === 'Pod' ? plan.devices.claimOfPod.get(old.name) : undefined;
        if (claim && node !== undefined && plan.nodes(node)[0] !== old.nodes[0])
          throw new FieldError(
            ['node'],
            `the devices of ${old.name} are on node ${old.nodes.join()}. Use delete and run.`,
          );
        const written = tolerates === undefined ? old.written : tolerationsAt('tolerates', tolerates);
        plan.replace({
          ...old,
          written,
          isUncertain: old.kind !== 'Pod' && old.isUncertain,
          nodes: node === undefined ? old.nodes : plan.nodes(node).slice(0, 1),
          step: plan.index,
        });
      },
      async run(step, runtime) {
        const object = runtime.find(step.recreate);
        // An earlier step deleted it. Unless an operator has made it again, this is an error.
        if (runtime.isUnforeseen && object instanceof Workload) await object.read();
        const [on] = step.node === undefined ? [] : runtime.nodes(step.node);
        if (object instanceof TestPod) runtime.add(await object.recreate({ on, ...podOptions(step) }));
        else await object.recreatePods();
      },
    },
  ),

  tolerate: defineStep(
    { tolerate: tolerations.describe('Changes the seconds of a toleration that a live pod has, or adds one.'), pod },
    {
      kind: 'action',
      logged: 'pods',
      example: 'key1:NoExecute for 20s',
      aim: noAim,
      validate(step, plan) {
        const target = plan.pod(step.pod);
        plan.loseTrackOf(step.pod);
        plan.forecast.tolerate(target, tolerationsAt('tolerate', step.tolerate));
        checkLimit('tolerations', (target.tolerations?.length ?? 0) - FAILURE_KEYS.length);
      },
      run: (step, runtime) => Promise.all(runtime.pods(step.pod).map((each) => each.tolerate(step.tolerate))),
    },
  ),

  rollOut: defineStep(
    {
      rollOut: podName.describe("Replaces the tolerations in a workload's template."),
      tolerates: tolerations.describe('The new tolerations, each as key[=value][:Effect][ for 8s].'),
    },
    {
      kind: 'action',
      logged: 'unknown',
      example: 'web',
      aim: noAim,
      validate(step, plan) {
        const old = plan.pod(step.rollOut, 'rollOut');
        if (old.kind === 'Pod')
          throw new FieldError(['rollOut'], 'a bare pod has no template. Use tolerate or recreate.');
        if (old.kind === SELECTION)
          throw new FieldError(
            ['rollOut'],
            'a template belongs to one workload. Name its kind too, as in deployment/web.',
          );
        const written = tolerationsAt('tolerates', step.tolerates);
        if (old.deletedAt === undefined && !plan.referenced(step.rollOut, 'rollOut')) plan.replace({ ...old, written });
      },
      run: (step, runtime) => (runtime.find(step.rollOut) as Workload).setTolerations([step.tolerates].flat()),
    },
  ),
};
