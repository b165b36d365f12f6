import { randomBytes } from 'node:crypto';
import { FENCE_KEY, type Taint } from '../model/kubernetes/taint.js';
import type { Toleration } from '../model/kubernetes/toleration.js';

// The labels, annotations and taint by which a run knows its own. docs/formats.md describes them: `cleanup` of
// any later release must understand what a killed run left.

/** On namespaces: the run that made them. */
export const RUN_LABEL = 'evictest/run';
/** On namespaces: the scenario that holds them, by the name of its own namespace. */
export const SCENARIO_LABEL = 'evictest/scenario';
/** On nodes: the run that registered them. */
export const SIMULATED_LABEL = 'evictest/simulated';
/** On nodes: the scenario that holds them. Its workloads select it. */
export const RESERVATION_LABEL = 'evictest/lease';
export const UNDO_ANNOTATION = 'evictest/undo';
export const HEARTBEAT_ANNOTATION = 'evictest/heartbeat';
/** On namespaces: the paths of objects that were created with finalizers. */
export const FINALIZED_ANNOTATION = 'evictest/finalized';
/** On pods of an install hook or a CronJob: a simulated kubelet reports that they have succeeded as they start. */
export const FINISHES_ANNOTATION = 'evictest/finishes';
/** On pods that run without their volumes: `node` or `zone`, which a real volume would be tied to. */
export const LACKS_VOLUME_ANNOTATION = 'evictest/lacks-volume';

export const FENCE: Taint = { key: FENCE_KEY, effect: 'NoSchedule' };
export const FENCE_TOLERATION: Toleration = { key: FENCE.key, operator: 'Exists', effect: FENCE.effect };
/** On the workers that a scenario holds only to keep an operator's pods off them. Those may tolerate the fence. */
export const UNUSED: Taint = { key: 'evictest/unused', effect: 'NoSchedule' };

export function newRunId(): string {
  return randomBytes(4).toString('hex');
}

/** The namespace that has a run's heartbeat. The names of its scenarios' namespaces begin with this. */
export function markerOf(run: string): string {
  return `evictest-${run}`;
}

/** Whether a run chose this name. On a cluster that is the run's own, a scenario also has namespaces of other names. */
export function isScenarioNamespace(name: string): boolean {
  return /^evictest-[0-9a-f]{8}-\d+(-|$)/.test(name);
}

/** Every pod that a scenario creates has this toleration, in whichever namespace it is. */
export function toleratesFence(spec?: { tolerations?: { key?: string }[] | null }): boolean {
  return spec?.tolerations?.some(({ key }) => key === FENCE.key) ?? false;
}
