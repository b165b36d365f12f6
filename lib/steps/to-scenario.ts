import { operatorNamed } from '../cluster/operators/operator.js';
import { formatDuration } from '../support/duration.js';
import type { Path } from '../input/json.js';
import { isA } from '../input/kinds.js';
import { formatTaint } from '../model/kubernetes/taint.js';
import { affectsEveryScenario, clusterWideNamesOf, knownClusterWide } from '../install/clashes.js';
import { namespacesOf } from '../install/namespaces.js';
import { checkPool } from '../script/node-pools.js';
import { UNFENCED_NODES } from '../script/verbs/operator-pods/operator-pods.js';
import { defineScenario, type Scenario } from '../script/scenario.js';
import type { NewObject } from './forecast.js';
import { type AskedTiming, scaleFor } from './shorten.js';
import { at, FieldError } from '../input/field-error.js';
import { runSteps, type StepList } from './step-runner.js';
import { validatorOf } from './step-validator.js';

/** With its default rate limit, a controller can send 30 requests at once, and it sends three to evict a pod. */
const PODS_IN_A_BURST = 10;
/** An operator's many definitions keep the API server busy enough to make other scenarios' evictions late. */
const LIGHT_DEFINITIONS = 5;

const MINUTE_MS = 60_000;
const MOST_MINUTES = 1440;

/** Steps that need a longer timeout. */
class TooLong extends FieldError {
  constructor(
    path: Path,
    message: string,
    readonly minutes: number,
  ) {
    super(path, message);
  }
}

/** Checks a whole list of steps, and works out what it needs, its timeout included. Throws a `FieldError`. */
export function scenarioOf(id: string, list: StepList, timing: AskedTiming): Scenario {
  try {
    return scenarioWithin(id, list, timing);
  } catch (error) {
    if (!(error instanceof TooLong) || !timing.timeoutMayGrow || error.minutes > MOST_MINUTES) throw error;
    // At least twice as long, so that many waits do not take as many rounds.
    const timeoutMs = Math.max(error.minutes * MINUTE_MS, Math.min(2 * timing.timeoutMs, MOST_MINUTES * MINUTE_MS));
    return { timeoutMs, ...scenarioOf(id, list, { ...timing, timeoutMs }) };
  }
}

function scenarioWithin(id: string, list: StepList, timing: AskedTiming): Scenario {
  const { head, operations, manifests } = list;
  const { lagBudgetMs, timeoutMs, operators = [] } = timing;
  const named = head.needs?.operators;
  named?.forEach((name, index) => at(['needs', 'operators', index], () => operatorNamed(name, operators)));
  head.pools?.forEach((pool, index) => at(['nodes', index], () => checkPool(pool)));
  const scale = scaleFor(list, timing);
  const timeScale = scale.factor;
  const validator = validatorOf(list, { ...timing, timeScale });
  const { forecast, needs, devices, unforeseen } = validator;
  const beyond = (ms: number) =>
    `${formatDuration(Math.ceil(ms / 1000) * 1000)} into the scenario${timeScale !== 1 ? ` at --time-scale ${timeScale}` : ''}, too late for its timeout of ${formatDuration(timeoutMs)}`;
  const tooLong = (step: number, message: string, ms: number) => {
    const minutes = Math.ceil((ms + 3 * lagBudgetMs) / MINUTE_MS) + 1;
    const flags = `${timeScale === 1 && timing.timeScale !== 'auto' ? '--time-scale auto or ' : ''}--timeout ${minutes}m`;
    return new TooLong(
      ['steps', step],
      `${message}${minutes <= MOST_MINUTES ? `, or run it with ${flags}` : ''}.`,
      minutes,
    );
  };

  for (const [index, operation] of operations.entries()) {
    validator.addOperation(operation);
    if (head.nodes && needs.nodes > head.nodes)
      throw new FieldError(
        ['steps', index],
        `this is on node ${needs.nodes}, but ${head.pools ? `the pools have ${head.nodes} in all. Raise a count` : `"nodes" is ${head.nodes}. Raise it`}.`,
      );
    if (forecast.now > timeoutMs)
      throw tooLong(index, `this wait ends ${beyond(forecast.now)}. Shorten the waits`, forecast.now);
  }
  const { namesOthersObjects, namesOperatorPods, hasCustomResource, others } = validator;
  const hasOperatorPods =
    namesOperatorPods || (namesOthersObjects ? !!others.mayChangeObjects : hasCustomResource && operators.length > 0);
  const hasExpectation = operations.some(({ kind }) => kind === 'expectation');
  if (!hasOperatorPods && !hasExpectation && !forecast.objects.all.some(({ tolerations }) => tolerations))
    throw new FieldError(
      ['steps'],
      'no step creates a pod or expects anything, so nothing would be tested. Add "- create: FILE", "- run: NAME" or an "expect".',
    );
  if (!list.mayTaintUnusedDevices) devices.refuseUnused();
  let endsAt = Math.max(forecast.now, forecast.latestDeadline);
  for (const pod of forecast.remaining) {
    const [due, taint] = [forecast.dueAt(pod), forecast.dueOf(pod)?.taint];
    if (!taint || pod.isFinished) continue;
    if (due <= forecast.horizon) endsAt = Math.max(endsAt, due);
    // An expectation gives the file something to check, whether or not the eviction is ever seen.
    if (due <= forecast.horizon || hasExpectation) continue;
    const cause = `${pod.kind} ${pod.name} is due under ${formatTaint(taint)} ${beyond(due)}`;
    throw tooLong(pod.step, `${cause}. Give it a shorter toleration, end with an untaint`, due);
  }

  const { nodes } = needs;
  // Pacing spaces only the starts, so a backlog would still delay the pods of a scenario that started earlier.
  if (podCount(forecast.objects.all, nodes) > PODS_IN_A_BURST) needs.alone = true;
  const objects = [...(manifests?.values() ?? [])].flat();
  const intrudes = (onRealNodes: boolean) =>
    knownClusterWide(objects).some((one) => affectsEveryScenario(one, onRealNodes));
  const definitions = objects.filter((one) => isA(one, 'CustomResourceDefinition'));
  if (intrudes(false) || definitions.length > LIGHT_DEFINITIONS) needs.alone = true;
  // An operator sees every node, and its pods may tolerate every taint.
  if (hasOperatorPods || namesOthersObjects) needs.alone = true;
  const options = {
    title: head.title,
    provokes: head.provokes,
    podSecurity: head.podSecurity,
    needs: { ...needs, nodes: head.pools ?? nodes, taints: [...validator.taints] },
    seconds: Math.ceil((endsAt + 2 * lagBudgetMs) / Math.max(1, timeScale) / 1000),
    evictions: podCount(validator.created, nodes),
  };
  const scenario = at(['provokes'], () =>
    defineScenario(id, options, (t) => runSteps(t, { ...list, devices, unforeseen })),
  );
  if (named || validator.faultsOf.size > 0) scenario.needs.faultsOf = [...validator.faultsOf];
  const clusterWide = clusterWideNamesOf(objects);
  if (hasOperatorPods) clusterWide.creates.push(UNFENCED_NODES);
  return {
    ...scenario,
    timeScale: scale,
    clusterWide,
    namespaces: [
      ...new Set([
        ...namespacesOf(objects),
        ...validator.created.flatMap(({ namespace = 'default' }) => (namespace === 'default' ? [] : namespace)),
      ]),
    ],
    mayKnowNames:
      namesOthersObjects || objects.some((one) => isA(one, 'ValidatingAdmissionPolicy', 'MutatingAdmissionPolicy')),
    hasOperatorPods,
    isAloneOnRealNodes: intrudes(true),
  };
}

function podCount(objects: readonly NewObject[], nodes: number): number {
  return objects.reduce((sum, { replicas }) => sum + (typeof replicas === 'number' ? replicas : nodes), 0);
}
