import { operatorNamed } from '../../cluster/operators/operator.js';
import { RESOURCES } from '../../cluster/relay/held-watches.js';
import { parseDuration } from '../../support/duration.js';
import type { TestClaim } from '../../script/verbs/devices/claim.js';
import type { TestDevice } from '../../script/verbs/devices/device.js';
import type { Fault } from '../../script/faults/fault.js';
import { type Faults, METHODS, ONLY_OPERATORS_POST, type Target } from '../../script/faults/faults.js';
import type { Watched } from '../../script/verbs/devices/watched.js';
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
const onCall = { pod, node, of, for: length };

/** The fields that say which program, and which pod or node, a step is about. */
interface Aimed {
  of?: string;
  pod?: string;
  node?: NodeChoice;
  device?: string | string[];
  holdWatch?: 'pod' | 'node' | 'slice' | 'rule' | 'claim';
}

/** The steps that arm a fault, which later steps can wait for and release. */
const ARMING_STEPS = {
  holdRequest: defineStep(
    { holdRequest: method.describe("Keeps the controller's request from the API server."), ...onCall },
    arming('holdRequest', (step, faults, runtime) =>
      faults.holdRequest(step.holdRequest, targetOf(step, runtime), step.for),
    ),
  ),
  holdReply: defineStep(
    { holdReply: method.describe('Lets a request take effect, and keeps the reply from the controller.'), ...onCall },
    arming('holdReply', (step, faults, runtime) => faults.holdReply(step.holdReply, targetOf(step, runtime), step.for)),
  ),
  failRequest: defineStep(
    { failRequest: method.describe("Answers the controller's request with 503."), ...onCall },
    arming('failRequest', (step, faults, runtime) => faults.fail(step.failRequest, targetOf(step, runtime), step.for)),
  ),
  holdWatch: defineStep(
    {
      holdWatch: oneOf('pod', 'node', 'slice', 'rule', 'claim').describe(
        "Keeps every change from the controller: to a pod, a node, a device's slice or rules, or a pod's claim.",
      ),
      ...onCall,
      device,
    },
    arming('holdWatch', (step, faults, runtime) => faults.holdWatch(watchedBy(step, runtime), step.for)),
  ),
};

type FaultVerb = keyof typeof ARMING_STEPS;
export const FAULT_VERBS = Object.keys(ARMING_STEPS) as FaultVerb[];

/** The steps that come between the API server and the controller manager, or an operator. */
export const FAULT_STEPS = {
  waitForCall: defineStep(
    {
      waitForCall: method.describe('Waits until the controller has made this call about a pod or a node.'),
      pod,
      node,
      of,
    },
    {
      kind: 'action',
      logged: 'nothing',
      example: 'DELETE',
      guide: 'steps.md#faults',
      validate(step, plan) {
        // The forecast does not know how long this waits, so the pod may be gone after it.
        const target = planTarget('waitForCall', step, plan);
        if (target?.kind === 'Pod' && plan.forecast.dueOf(target)) target.isUncertain = true;
      },
      aim: aimOf,
      run: (step, runtime) => faultsFor(step, runtime).untilCall(step.waitForCall, targetOf(step, runtime)),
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
      guide: 'steps.md#faults',
      aim: noAim,
      validate: (step, plan) => void at(['release'], () => plan.lastFault(step.release, step.of)),
      run(step, runtime) {
        const fault = runtime.lastFault(step.release, step.of);
        fault.release();
        return fault.released;
      },
    },
  ),

  cutWatch: defineStep(
    { cutWatch: oneOf(...RESOURCES).describe("Hangs up the controller's watch, and waits for a new one."), of },
    {
      kind: 'action',
      logged: 'nothing',
      example: 'nodes',
      guide: 'steps.md#faults',
      traits: () => ({ isFeltByAll: true }),
      aim: noAim,
      validate(step, plan) {
        planForAll(step, plan);
        if (step.cutWatch !== 'pods' && step.cutWatch !== 'nodes') plan.needs.devices = true;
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
      guide: 'steps.md#faults',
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
  arm: (step: Written, faults: Faults, runtime: StepRuntime) => Fault,
): StepDefinition<Written> {
  return {
    kind: 'fault',
    logged: 'nothing',
    example: verb === 'holdWatch' ? 'pod' : 'DELETE',
    guide: 'steps.md#faults',
    validate(step, plan) {
      const lengthMs = plan.scale.ms(at(['for'], () => parseDuration(step.for ?? 0)));
      plan.addFault({ verb, of: step.of, lengthMs, pod: planTarget(verb, step, plan) });
    },
    aim: aimOf,
    run(step, runtime) {
      runtime.faults.push({ verb, of: step.of, fault: arm(step, faultsFor(step, runtime), runtime) });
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
  const isAtPod = (step.holdWatch ?? 'pod') === 'pod' && !aimsAtNode(step);
  return isAtPod ? { mentions: { pod: step.pod, how: 'fault' } } : {};
}

function aimsAtNode(step: Aimed): boolean {
  return step.holdWatch ? step.holdWatch === 'node' : step.node !== undefined;
}

/** Answers with the pod, if the step is about one. */
function planTarget(verb: string, step: Aimed, plan: Plan): ForecastObject | undefined {
  planProgram(step, plan);
  if (Reflect.get(step, verb) === 'POST' && (step.of === undefined || aimsAtNode(step)))
    throw new FieldError([verb], ONLY_OPERATORS_POST);
  if (step.holdWatch === 'slice' || step.holdWatch === 'rule') {
    refuseFields(step, ['pod'], 'a device');
    if (planDevices(step, plan).length > 1)
      throw new FieldError([], 'this step is aimed at one device, and this names several. Write a step for each.');
    return undefined;
  }
  refuseFields(step, ['device'], `a ${step.holdWatch ?? ''}`);
  if (step.holdWatch === 'claim') planClaimOfPod(step.pod, plan);
  const extra = aimsAtNode(step) ? 'pod' : 'node';
  if (step[extra] !== undefined)
    throw new FieldError([extra], `this is aimed at a pod or at a node, not both. Remove "${extra}".`, 'key');
  if (!aimsAtNode(step)) return plan.pod(step.pod);
  const { length } = livingNodes(plan, step.node, 'node');
  if (length > 1)
    throw new FieldError(['node'], `this step is aimed at one node, and this names ${length}. Write a step for each.`);
  return undefined;
}

function watchedBy(step: Aimed, runtime: StepRuntime): Target | TestClaim | Watched {
  const { devices, index } = runtime;
  if (step.holdWatch === 'claim') return devices.claimOfStep(index) as TestClaim;
  if (step.holdWatch !== 'slice' && step.holdWatch !== 'rule') return targetOf(step, runtime);
  const { slice, rules } = devices.ofStep(index)[0] as TestDevice;
  return step.holdWatch === 'slice' ? slice : rules;
}

function targetOf(step: Aimed, runtime: StepRuntime): Target {
  return aimsAtNode(step) ? (runtime.nodes(step.node)[0] as Target) : runtime.pod(step.pod);
}
