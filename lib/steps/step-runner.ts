import { ApiError } from '../kube/client/api-error.js';
import type { KubeObject } from '../input/objects.js';
import { InputError } from '../support/input-error.js';
import { currentPlace } from '../script/runtime/conclude.js';
import type { Context } from '../script/context.js';
import { checkFields, OR_SKIP_VALIDATION } from '../install/check-fields.js';
import type { DevicePlan } from './device-plan.js';
import type { Head } from './head.js';
import type { Manifests } from './plan.js';
import { StepRuntime } from './step-runtime.js';
import type { Operation } from './operation.js';

export interface StepList {
  head: Head;
  operations: readonly Operation[];
  manifests?: Manifests;
  devices?: DevicePlan;
  /** The indexes of the steps that work only if something happens which the forecast does not know of. */
  unforeseen?: ReadonlySet<number>;
  /** A hunt does that on purpose, to see whether the pods of other devices feel it. Anywhere else it is a slip. */
  mayTaintUnusedDevices?: boolean;
  /** Shown with the result. */
  warnings?: string[];
  /** The files that its manifests were read from. */
  files?: string[];
  /** Where a step was written, for an error that only running it shows. */
  placeOf?: (index: number) => string;
  /** Holds a step back, to keep it in line with those of other scenarios. */
  beforeStep?: (index: number) => Promise<void>;
}

/** The objects whose fields are to be checked. */
export function validatedObjectsOf({ operations, manifests }: StepList): KubeObject[] {
  return operations.flatMap(({ manifest, written }) => (manifest?.isValidated && manifests?.get(written)) || []);
}

/** Before the first step, so that a misspelt field of a later one costs no wait. */
function checkManifests({ runtime }: Context, list: StepList): Promise<void> {
  const definitions = [...(list.manifests?.values() ?? [])].flat();
  return checkFields(runtime.api, validatedObjectsOf(list), { definitions, wayOut: OR_SKIP_VALIDATION });
}

/** The script of a step file. The steps have been validated. */
export async function runSteps(t: Context, list: StepList): Promise<void> {
  const { operations, manifests, warnings = [], placeOf = (index: number) => `step ${index + 1}` } = list;
  for (const warning of warnings) t.note(warning);
  await checkManifests(t, list);
  const runtime = new StepRuntime(t, await t.nodes(), {
    manifests,
    steps: operations,
    unforeseen: list.unforeseen,
    pools: list.head.pools,
    devices: list.devices,
  });
  await runtime.named.refuseOutside(placeOf);
  await runtime.devices.publish();
  const lastChange = operations.findLastIndex(({ isState }) => !isState);
  for (const [index, operation] of operations.entries()) {
    await list.beforeStep?.(index);
    runtime.index = index;
    runtime.isAtEnd = index > lastChange;
    try {
      await currentPlace.run(placeOf(index), () => take(operation, runtime));
    } catch (error) {
      // The other kinds of error are how a verb reports a failed check, or a reason for `inconclusive`.
      const plain = error instanceof InputError || error instanceof ApiError || (error as object).constructor === Error;
      throw plain ? new InputError(`${placeOf(index)}: ${(error as Error).message}`) : error;
    }
  }
  // Settling can be over as soon as a pod is seen to be deleted, which may be before the reply to its DELETE.
  for (const { fault } of runtime.faults) await fault.untilReached();
}

async function take(operation: Operation, runtime: StepRuntime): Promise<void> {
  const { kind, pod, namespace } = operation;
  runtime.objects.namespace = namespace;
  if (runtime.t.runtime.hasOperatorPods) await runtime.t.admitOperatorPods(namespace);
  if (!operation.expectsObject) await runtime.untilOperatorsRest();
  const run = () => operation.run(runtime);
  if (kind !== 'expectation') {
    runtime.t.runtime.ending.tookStep();
    // An operator may have yet to make the first of the pods that the step names.
    const group = pod === undefined ? undefined : runtime.referenced(pod);
    if (group && !(kind === 'wait' && group.lives.length > 0)) await group.untilPods();
  }
  if (!(await runtime.placing.prepare(runtime.index))) return;
  if (kind === 'expectation') {
    await run();
    return;
  }
  if (kind === 'action') await runtime.named.followAfter(runtime.index);
  await runtime.lastDisruption.during(run, operation.aim(runtime.manifests).disturbs?.byOperator);
}
