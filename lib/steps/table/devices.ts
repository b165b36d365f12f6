import { parseToleration } from '../../model/kubernetes/toleration.js';
import {
  checkDevices,
  checkName,
  checkTolerations,
  readChange,
  TAINT_SOURCES,
} from '../../script/verbs/devices/checks.js';
import { defineStep, noAim } from '../define-step.js';
import type { PlannedClaim, PlannedDevice } from '../device-plan.js';
import { nodeChoice, oneOf, pod, taintsIn, text, texts, tolerations, withRole } from '../fields.js';
import { checkLimit, MOST } from '../limits.js';
import type { NodeChoice } from '../../script/node-choice.js';
import type { Plan } from '../plan.js';
import { at, eachAt, FieldError } from '../../input/field-error.js';
import { livingNodes } from './nodes.js';

const deviceNames = withRole('devices', texts("a device's name such as gpu-0, or a list of them")).optional();
export const device = deviceNames.describe('Which simulated device, or a list. Not needed if there is only one.');
const node = nodeChoice
  .optional()
  .describe("The device's node. Not needed unless it is new, or several nodes have its name.");

/** The fields by which a `run` step gives its pod devices. */
export const CLAIM_FIELDS = {
  device: deviceNames.describe('A simulated device on its node, or a list. The pod gets one ResourceClaim for them.'),
  deviceTolerates: withRole('detail', tolerations)
    .optional()
    .describe(
      "The claim's tolerations, each as key[=value][:Effect][ for 8s]. The pod's own tolerations do not count for a device.",
    ),
  claim: text("a claim's name")
    .optional()
    .describe("The name of its claim, by which a later pod shares it. The pod's own name by default."),
};

interface OnDevices {
  device?: string | string[];
  node?: NodeChoice;
}

interface Claiming extends OnDevices {
  run: string;
  deviceTolerates?: string | string[];
  claim?: string;
}

/** The steps that act on simulated devices. */
export const DEVICE_STEPS = {
  taintDevice: defineStep(
    {
      taintDevice: texts('a taint such as key=value:NoExecute, or a list of them').describe(
        'Applies a taint to a simulated device, or a list of them. A new value overwrites the old, and has a new timeAdded. A trailing dash removes.',
      ),
      device,
      node,
      by: withRole('detail', oneOf(...TAINT_SOURCES))
        .optional()
        .describe(
          'With a DeviceTaintRule, or in the ResourceSlice. By default, a rule applies it, and either removes it.',
        ),
    },
    {
      kind: 'action',
      logged: 'unknown',
      example: 'unhealthy:NoExecute',
      guide: 'step-files.md#devices',
      traits: () => ({ startsTimers: true }),
      aim: noAim,
      validate(step, plan) {
        const change = at(['taintDevice'], () => readChange(taintsIn(step.taintDevice)));
        at(['taintDevice'], () => checkLimit('taints', change.add.length));
        plan.devices.taintingSteps.add(plan.index);
        for (const chosen of planDevices(step, plan)) {
          for (const [source, seen] of at(['taintDevice'], () => plan.devices.taint(chosen, change, step.by)))
            plan.forecast.updateDeviceTaints(chosen.id, source, seen);
          at(['taintDevice'], () => checkLimit('deviceTaints', chosen.taints.driver.length));
          at(['taintDevice'], () => checkLimit('taints', chosen.taints.driver.length + chosen.taints.rule.length));
        }
      },
      async run({ taintDevice, by }, runtime) {
        for (const chosen of runtime.devices.ofStep(runtime.index)) await chosen.taint(taintsIn(taintDevice), { by });
      },
    },
  ),

  touch: defineStep(
    {
      touch: oneOf('slice', 'rule', 'class', 'claim', 'pod').describe(
        "Changes an annotation, which should make no difference: of a device's slice, rules or class, or of a pod or its claim.",
      ),
      device,
      node,
      pod,
    },
    {
      kind: 'action',
      logged: 'nothing',
      example: 'rule',
      guide: 'step-files.md#devices',
      traits: ({ touch }) => ({ isFeltByAll: touch === 'class' }),
      aim: noAim,
      validate(step, plan) {
        const isOfPod = step.touch === 'pod' || step.touch === 'claim';
        refuseFields(step, isOfPod ? ['device', 'node'] : ['pod'], `a ${isOfPod ? 'pod' : 'device'}`);
        if (step.touch === 'pod') return void plan.pod(step.pod);
        if (step.touch === 'claim') {
          planClaimOfPod(step.pod, plan);
          return;
        }
        // All devices have one class.
        const [first] = step.touch === 'class' && step.device === undefined ? plan.devices.all : [];
        const chosen = planDevices(first ? { device: first.name, node: first.node } : step, plan);
        if (step.touch === 'class') plan.needs.alone = true;
        const bare = step.touch === 'rule' ? chosen.find(({ taints }) => taints.rule.length === 0) : undefined;
        if (bare) throw new FieldError(['touch'], `device ${bare.name} has no rule at this step. Taint it first.`);
      },
      async run({ touch, pod: name }, runtime) {
        if (touch === 'pod') for (const each of runtime.pods(name)) await each.touch();
        else if (touch === 'claim') await runtime.devices.claimOfStep(runtime.index)?.touch();
        else for (const chosen of runtime.devices.ofStep(runtime.index)) await chosen.touch(touch);
      },
    },
  ),
};

/** For a step that takes these fields only when it is aimed at something else. */
export function refuseFields<Step>(step: Step, fields: (keyof Step & string)[], aim: string): void {
  const extra = fields.find((field) => step[field] !== undefined);
  if (extra) throw new FieldError([extra], `this is aimed at ${aim}, and takes no "${extra}". Remove it.`, 'key');
}

/** The devices that a step is about. */
export function planDevices(step: OnDevices, plan: Plan): PlannedDevice[] {
  const nodes = nodesOfDevices(step, plan);
  const devices = at(step.device === undefined ? [] : ['device'], () => plan.devices.choose(step.device, nodes));
  plan.needs.devices = true;
  plan.devices.ofStep.set(plan.index, { devices });
  return devices;
}

/** For a step that is about a pod's claim. */
export function planClaimOfPod(name: string | undefined, plan: Plan): void {
  const found = plan.pod(name);
  const claim = found.kind === 'Pod' ? plan.devices.claimOfPod.get(found.name) : undefined;
  if (!claim) throw new FieldError([], `${found.name} has no claim. Give it a device in its run step.`);
  plan.devices.ofStep.set(plan.index, { devices: claim.devices, claim });
}

/** The claim of the pod that a `run` step creates, if it has one. */
export function planClaim(step: Claiming, plan: Plan): PlannedClaim | undefined {
  const { claims, claimOfPod, ofStep } = plan.devices;
  claimOfPod.delete(step.run);
  if ((step.device ?? step.deviceTolerates ?? step.claim) === undefined) return undefined;
  const node = nodesOfDevices(step, plan)?.[0];
  const shared = step.claim === undefined ? undefined : claims.get(step.claim);
  const claim = shared ?? newClaim({ ...step, node }, plan);
  if (shared) checkSharing({ ...step, node }, shared);
  claims.set(claim.name, claim);
  claimOfPod.set(step.run, claim);
  ofStep.set(plan.index, { devices: claim.devices, claim });
  return claim;
}

function newClaim(step: Claiming, plan: Plan): PlannedClaim {
  const { run, claim: name = run, device: given, deviceTolerates } = step;
  at([step.claim === undefined ? 'run' : 'claim'], () => checkName('claim', name));
  if (given === undefined && deviceTolerates === undefined)
    throw new FieldError(
      ['claim'],
      `no earlier step made the claim ${name}. Correct the name, or add "device" to make it.`,
    );
  if (given !== undefined) at(['device'], () => checkDevices([given].flat()));
  const tolerations = eachAt('deviceTolerates', deviceTolerates, parseToleration);
  at(['deviceTolerates'], () => checkTolerations(tolerations));
  const devices = planDevices(step, plan);
  for (const chosen of devices) chosen.isClaimed = true;
  return { name, devices, tolerations };
}

/** A pod that shares a claim may repeat what the claim has, and cannot change it. */
function checkSharing(step: Claiming, { name, devices, tolerations }: PlannedClaim): void {
  const given = {
    device: step.device === undefined ? undefined : [step.device].flat(),
    node: step.node,
    deviceTolerates:
      step.deviceTolerates === undefined ? undefined : eachAt('deviceTolerates', step.deviceTolerates, parseToleration),
  };
  const has = { device: devices.map((one) => one.name), node: devices[0]?.node, deviceTolerates: tolerations };
  for (const field of ['device', 'node', 'deviceTolerates'] as const)
    if (given[field] !== undefined && JSON.stringify(given[field]) !== JSON.stringify(has[field]))
      throw new FieldError(
        [field],
        `an earlier step made the claim ${name} with another "${field}", and a claim cannot change. Remove "${field}", or use another claim.`,
      );
}

function nodesOfDevices({ node }: { node?: NodeChoice }, plan: Plan): number[] | undefined {
  const numbers = node === undefined ? undefined : livingNodes(plan, node, 'node');
  if (numbers?.some((number) => number > MOST.nodes))
    throw new FieldError(['node'], 'a device is on its node before any pod is. Name that node by its number.');
  return numbers;
}
