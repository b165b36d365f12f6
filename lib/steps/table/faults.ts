import { operatorNamed } from '../../cluster/operators/operator.js';
import { RESOURCES } from '../../cluster/relay/held-watches.js';
import { parseDuration } from '../../support/duration.js';
import type { TestClaim } from '../../script/verbs/devices/claim.js';
import type { TestDevice } from '../../script/verbs/devices/device.js';
import type { Fault } from '../../script/faults/fault.js';
import { type Faults, ONLY_OPERATORS_KINDS, ONLY_OPERATORS_POST } from '../../script/faults/faults.js';
import { METHODS, OBJECT_NAME, type Target } from '../../script/faults/targets.js';
import type { Watched } from '../../script/verbs/devices/watched.js';
import { TestPod } from '../../script/verbs/pod.js';
import { defineStep, noAim, type StepDefinition } from '../define-step.js';
import { nodeChoice, oneOf, pod, text, withRole } from '../fields.js';
import type { ForecastObject } from '../forecast.js';
import type { NodeChoice } from '../../script/node-choice.js';
import { quote } from '../../input/parse-fields.js';
import type { Aim } from '../placing/aims.js';
import type { Plan } from '../plan.js';
import { at, FieldError } from '../../input/field-error.js';
import type { StepRuntime } from '../step-runtime.js';
import { device, planClaimOfPod, planDevices, refuseFields } from './devices.js';
import { livingNodes } from './nodes.js';

const node = nodeChoice
  .optional()
  .describe(
    'Aims it at a node: a number, or a label that one node has. For the watch on a node, the first by default.',
  );
const method = oneOf(...METHODS);
const length = withRole('length', text('a duration with its unit, such as 400ms'))
  .optional()
  .describe('How long it lasts once it fires. Until released by default.');
const of = text('the name of an operator in the settings file, such as store')
  .optional()
  .describe('Which operator it is aimed at. The controller manager by default.');
const AN_OBJECT = 'a kind and a name such as store/main, or a kind alone';
const object = text(AN_OBJECT)
  .regex(OBJECT_NAME, { error: AN_OBJECT })
  .optional()
  .describe(
    'Aims it at an object of any kind, which need not exist yet: store/main, or stores for all. It needs "of".',
  );
const subresource = text('a subresource such as status')
  .optional()
  .describe('Only the requests to this subresource of the object. By default, those to any, and to the object itself.');
const call = { pod, node, object, subresource, of };
const onCall = { ...call, for: length };
const WATCHED = ['pod', 'node', 'object', 'slice', 'rule', 'claim'] as const;
const onWatch = { pod, node, object, of, for: length, device };

/** The fields that say which program, and which object, a step is about. */
interface Aimed {
  of?: string;
  pod?: string;
  node?: NodeChoice;
  device?: string | string[];
  object?: string;
  subresource?: string;
  namespace?: string;
  holdWatch?: (typeof WATCHED)[number];
  missEvents?: (typeof WATCHED)[number];
}

/** The steps that arm a fault, which later steps can wait for and release. */
const ARMING_STEPS = {
  holdRequest: defineStep(
    { holdRequest: method.describe("Keeps the controller's request from the API server."), ...onCall },
    arming('holdRequest', (step, faults, target) => faults.holdRequest(step.holdRequest, target as Target, step.for)),
  ),
  holdReply: defineStep(
    { holdReply: method.describe('Lets a request take effect, and keeps the reply from the controller.'), ...onCall },
    arming('holdReply', (step, faults, target) => faults.holdReply(step.holdReply, target as Target, step.for)),
  ),
  loseReply: defineStep(
    {
      loseReply: method.describe('Lets a request take effect, and breaks the connection in place of the reply.'),
      ...onCall,
    },
    arming('loseReply', (step, faults, target) => faults.loseReply(step.loseReply, target as Target, step.for)),
  ),
  failRequest: defineStep(
    { failRequest: method.describe("Answers the controller's request with 503."), ...onCall },
    arming('failRequest', (step, faults, target) => faults.fail(step.failRequest, target as Target, step.for)),
  ),
  holdWatch: defineStep(
    {
      holdWatch: oneOf(...WATCHED).describe(
        "Keeps every change from the controller: to a pod, a node, an object, a device's slice or rules, or a pod's claim.",
      ),
      ...onWatch,
    },
    arming('holdWatch', (step, faults, target) => faults.holdWatch(target, step.for)),
  ),
  missEvents: defineStep(
    {
      missEvents: oneOf(...WATCHED).describe(
        'As holdWatch, but then the watch breaks. The controller lists again, and sees only how the changes have ended.',
      ),
      ...onWatch,
    },
    {
      ...arming('missEvents', (step, faults, target) => faults.missEvents(target, step.for)),
      traits: () => ({ isFeltByAll: true }),
    },
  ),
};

type FaultVerb = keyof typeof ARMING_STEPS;
export const FAULT_VERBS = Object.keys(ARMING_STEPS) as FaultVerb[];

/** The steps that come between the API server and the controller manager, or an operator. */
export const FAULT_STEPS = {
  waitForCall: defineStep(
    {
      waitForCall: method.describe(
        'Waits until the controller has made this call about a pod, a node or another object.',
      ),
      ...call,
    },
    {
      kind: 'action',
      logged: 'nothing',
      example: 'DELETE',
      guide: 'step-files.md#faults',
      validate(step, plan) {
        // The forecast does not know how long this waits, so the pod may be gone after it.
        const target = planTarget('waitForCall', step, plan);
        if (target?.kind === 'Pod' && plan.forecast.dueOf(target)) target.isUncertain = true;
      },
      aim: aimOf,
      run: async (step, runtime) =>
        faultsFor(step, runtime).untilCall(step.waitForCall, targetOf(step, runtime) as Target),
    },
  ),

  ...ARMING_STEPS,

  release: defineStep(
    {
      release: oneOf(...FAULT_VERBS).describe('Ends the last fault of this kind.'),
      of: of.describe('Only a fault that is aimed at this operator.'),
    },
    {
      kind: 'action',
      logged: 'nothing',
      example: 'holdReply',
      guide: 'step-files.md#faults',
      aim: noAim,
      validate: (step, plan) => void at(['release'], () => plan.lastFault(step.release, step.of)),
      async run(step, runtime) {
        const fault = runtime.lastFault(step.release, step.of);
        await fault.untilEventArrives();
        fault.release();
        return fault.released;
      },
    },
  ),

  cutWatch: defineStep(
    {
      cutWatch: text('a kind such as nodes').describe(
        `Hangs up the controller's watch, and waits for a new one: ${RESOURCES.join(', ')}, or with "of" any kind.`,
      ),
      of,
    },
    {
      kind: 'action',
      logged: 'nothing',
      example: 'nodes',
      guide: 'step-files.md#faults',
      traits: () => ({ isFeltByAll: true }),
      aim: noAim,
      validate(step, plan) {
        planForAll(step, plan);
        const kind = RESOURCES.find((one) => one === step.cutWatch);
        if (!kind && step.of === undefined)
          throw new FieldError(
            ['cutWatch'],
            `cutWatch must be one of ${RESOURCES.join(', ')}. ${ONLY_OPERATORS_KINDS}`,
          );
        if (kind && kind !== 'pods' && kind !== 'nodes') plan.needs.devices = true;
      },
      run: (step, runtime) => faultsFor(step, runtime).cutWatch(step.cutWatch),
    },
  ),

  restart: defineStep(
    {
      restart: oneOf('controller', 'operator').describe(
        'Kills the controller manager, or an operator, and waits for a new one.',
      ),
      of,
    },
    {
      kind: 'action',
      logged: 'nothing',
      example: 'controller',
      guide: 'step-files.md#faults',
      traits: () => ({ isFeltByAll: true }),
      aim: noAim,
      validate(step, plan) {
        if (step.restart === 'operator' && step.of === undefined)
          throw new FieldError(['restart'], 'this does not say which operator. Add "of" with its name.');
        planForAll(step, plan);
        if (step.of !== undefined) plan.forecast.restartOperator(step.of);
      },
      run: (step, runtime) => faultsFor(step, runtime).restart(),
    },
  ),
};

function arming<Written extends Aimed & { for?: string }>(
  verb: string,
  arm: (step: Written, faults: Faults, target: Target | TestClaim | Watched) => Fault,
): StepDefinition<Written> {
  return {
    kind: 'fault',
    logged: 'nothing',
    example: verb === 'holdWatch' || verb === 'missEvents' ? 'pod' : 'DELETE',
    guide: 'step-files.md#faults',
    validate(step, plan) {
      const lengthMs = plan.scale.ms(at(['for'], () => parseDuration(step.for ?? 0)));
      if (step.missEvents) plan.needs.alone = true;
      plan.addFault({ verb, of: step.of, lengthMs, pod: planTarget(verb, step, plan) });
    },
    aim: aimOf,
    run(step, runtime) {
      const target = targetOf(step, runtime);
      runtime.faults.push({ verb, of: step.of, fault: arm(step, faultsFor(step, runtime), target) });
      return undefined;
    },
  };
}

function planProgram({ of: name }: Aimed, { needs, timing, faultsOf }: Plan): void {
  if (name === undefined) return void (needs.faults = true);
  const { operators = [] } = timing;
  if (needs.operators && !operators.some((operator) => operator.name === name))
    throw new FieldError(['of'], `${quote(name)} is not among the operators in "needs". Correct it, or add it there.`);
  at(['of'], () => operatorNamed(name, operators));
  faultsOf.add(name);
}

/** Every scenario on the cluster would feel such a fault. */
function planForAll(step: Aimed, plan: Plan): void {
  planProgram(step, plan);
  plan.needs.alone = true;
}

function faultsFor({ of: name }: Aimed, { t }: StepRuntime): Faults {
  return name === undefined ? t.faults : t.faults.of(name);
}

function aimOf(step: Aimed): Aim {
  return sortOf(step) === 'pod' ? { mentions: { pod: podIn(step), how: 'fault' } } : {};
}

function sortOf({ holdWatch, missEvents, object, node }: Aimed): (typeof WATCHED)[number] {
  return holdWatch ?? missEvents ?? (object !== undefined ? 'object' : node !== undefined ? 'node' : 'pod');
}

function podIn({ pod: name }: Aimed): string | undefined {
  return name?.replace(/^pod\/(?=.+-\d+$)/i, '');
}

/** Answers with the pod, if the step is about one. */
function planTarget(verb: string, step: Aimed, plan: Plan): ForecastObject | undefined {
  const sort = sortOf(step);
  planProgram(step, plan);
  if (Reflect.get(step, verb) === 'POST' && sort !== 'object' && (step.of === undefined || sort === 'node'))
    throw new FieldError([verb], ONLY_OPERATORS_POST);
  if (sort !== 'object') refuseFields(step, ['object', 'subresource'], `a ${sort}`);
  if (sort === 'slice' || sort === 'rule') {
    refuseFields(step, ['pod'], 'a device');
    if (planDevices(step, plan).length > 1)
      throw new FieldError([], 'this step is aimed at one device, and this names several. Write a step for each.');
    return undefined;
  }
  refuseFields(step, ['device'], `a ${sort}`);
  if (sort === 'object') {
    refuseFields(step, ['pod', 'node'], 'an object');
    if (step.object === undefined)
      throw new FieldError([verb], 'this does not say which object. Add "object: KIND/NAME".');
    if (step.of === undefined)
      throw new FieldError(
        ['object'],
        'a fault on any object is for an operator. Add "of" with its name, or use "pod" or "node".',
      );
    return undefined;
  }
  if (sort === 'claim') planClaimOfPod(step.pod, plan);
  const extra = sort === 'node' ? 'pod' : 'node';
  if (step[extra] !== undefined)
    throw new FieldError([extra], `this is aimed at a pod or at a node, not both. Remove "${extra}".`, 'key');
  if (sort !== 'node') return plan.forecast.objects.findMember(podIn(step)) ?? plan.pod(step.pod);
  const { length } = livingNodes(plan, step.node, 'node');
  if (length > 1)
    throw new FieldError(['node'], `this step is aimed at one node, and this names ${length}. Write a step for each.`);
  return undefined;
}

function targetOf(step: Aimed, runtime: StepRuntime): Target | TestClaim | Watched {
  const [{ devices, index }, sort] = [runtime, sortOf(step)];
  if (sort === 'node') return runtime.nodes(step.node)[0] as Target;
  if (sort === 'claim') return devices.claimOfStep(index) as TestClaim;
  if (sort === 'object') return { object: step.object ?? '', namespace: step.namespace, subresource: step.subresource };
  if (sort === 'pod') return podOf(step, runtime);
  const { slice, rules } = devices.ofStep(index)[0] as TestDevice;
  return sort === 'slice' ? slice : rules;
}

/** A fault follows the name, so a StatefulSet's pod may be being deleted at this moment. */
function podOf(step: Aimed, runtime: StepRuntime): TestPod {
  const name = podIn(step);
  const last = runtime.objects.findMember(name) && runtime.subject(name).lives().at(-1);
  return last ? new TestPod(runtime.t.runtime, last) : runtime.pod(name);
}
