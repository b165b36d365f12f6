import { parseDuration } from '../../../support/duration.js';
import type { Fault } from '../../fault.js';
import { METHODS, type Target } from '../../faults.js';
import { defineStep, type StepDefinition, type StepIn } from '../define-step.js';
import { nodeChoice, oneOf, pod, text } from '../fields.js';
import type { ForecastObject } from '../forecast.js';
import type { NodeChoice } from '../node-choice.js';
import type { Plan } from '../plan.js';
import { at, StepError } from '../step-error.js';
import type { StepRuntime } from '../step-runtime.js';
import { livingNodes } from './nodes.js';

const node = nodeChoice
  .optional()
  .describe('Which node: a number, or a label that one node has. The first unless said.');
const method = oneOf(...METHODS);
const length = text('a duration with its unit, such as 400ms')
  .optional()
  .describe('How long it lasts once it fires. Until released, unless said.');
const onCall = { pod, node, for: length };

/** The fields that say which pod or node a step is about. */
interface Aimed {
  pod?: string;
  node?: NodeChoice;
  holdWatch?: 'pod' | 'node';
}

/** The steps that arm a fault, which later steps can wait for and release. */
const ARMING_STEPS = {
  holdRequest: defineStep(
    { holdRequest: method.describe("Keeps the controller's request from the API server."), ...onCall },
    arming('holdRequest', (step, { faults }, target) => faults.holdRequest(step.holdRequest, target, step.for)),
  ),
  holdReply: defineStep(
    { holdReply: method.describe('Lets a request take effect, and keeps the reply from the controller.'), ...onCall },
    arming('holdReply', (step, { faults }, target) => faults.holdReply(step.holdReply, target, step.for)),
  ),
  failRequest: defineStep(
    { failRequest: method.describe("Answers the controller's request with 503."), ...onCall },
    arming('failRequest', (step, { faults }, target) => faults.fail(step.failRequest, target, step.for)),
  ),
  holdWatch: defineStep(
    {
      holdWatch: oneOf('pod', 'node').describe('Keeps every change to a pod or a node from the controller.'),
      ...onCall,
    },
    arming('holdWatch', (step, { faults }, target) => faults.holdWatch(target, step.for)),
  ),
};

export type FaultVerb = keyof typeof ARMING_STEPS;
export type FaultStep = StepIn<typeof ARMING_STEPS>;
export const FAULT_VERBS = Object.keys(ARMING_STEPS) as FaultVerb[];

/** The steps that come between the controller manager and the API server. */
export const FAULT_STEPS = {
  waitForCall: defineStep(
    { waitForCall: method.describe('Waits for this call by the controller.'), pod, node },
    {
      validate: (step, plan) => void planTarget(step, plan),
      run: (step, runtime) => runtime.t.faults.untilCall(step.waitForCall, targetOf(step, runtime)),
    },
  ),

  ...ARMING_STEPS,

  release: defineStep(
    { release: oneOf(...FAULT_VERBS).describe('Ends the last fault of this kind.') },
    {
      validate: (step, plan) => void at(['release'], () => plan.lastFault(step.release)),
      run(step, runtime) {
        const fault = runtime.lastFault(step.release);
        fault.release();
        return fault.released;
      },
    },
  ),

  cutWatch: defineStep(
    { cutWatch: oneOf('pods', 'nodes').describe("Hangs up the controller's watch.") },
    { validate: needOwnController, run: (step, { t }) => t.faults.cutWatch(step.cutWatch) },
  ),

  restart: defineStep(
    { restart: oneOf('controller').describe('Kills the controller manager and starts it again.') },
    { validate: needOwnController, run: (_, { t }) => t.faults.restartController() },
  ),
};

export function isFault(step: object): step is FaultStep {
  return FAULT_VERBS.some((verb) => verb in step);
}

export function faultVerbOf(step: FaultStep): FaultVerb {
  return FAULT_VERBS.find((verb) => verb in step) as FaultVerb;
}

function arming<Written extends Aimed & { for?: string }>(
  verb: string,
  arm: (step: Written, t: StepRuntime['t'], target: Target) => Fault,
): StepDefinition<Written> {
  return {
    validate(step, plan) {
      const lengthMs = at(['for'], () => parseDuration(step.for ?? 0)) * plan.timing.timeScale;
      plan.addFault({ verb, lengthMs, pod: planTarget(step, plan) });
    },
    run: (step, runtime) => void runtime.faults.push({ verb, fault: arm(step, runtime.t, targetOf(step, runtime)) }),
  };
}

function needOwnController(_: object, { needs }: Plan): void {
  Object.assign(needs, { faults: true, alone: true });
}

function aimsAtNode(step: Aimed): boolean {
  return step.holdWatch ? step.holdWatch === 'node' : step.node !== undefined;
}

/** Answers with the pod, if the step is about one. */
function planTarget(step: Aimed, plan: Plan): ForecastObject | undefined {
  plan.needs.faults = true;
  const extra = aimsAtNode(step) ? 'pod' : 'node';
  if (step[extra] !== undefined)
    throw new StepError([extra], `this is aimed at a pod or at a node, not both. Remove "${extra}".`, 'key');
  if (!aimsAtNode(step)) return plan.pod(step.pod);
  const { length } = livingNodes(plan, step.node, 'node');
  if (length > 1)
    throw new StepError(['node'], `this step is aimed at one node, and this names ${length}. Write a step for each.`);
  return undefined;
}

function targetOf(step: Aimed, runtime: StepRuntime): Target {
  return aimsAtNode(step) ? (runtime.nodes(step.node)[0] as Target) : runtime.pod(step.pod);
}
