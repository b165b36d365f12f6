import { CLIENT_CLASSES } from './kube/client/typed-client.js';
import { describeScenario } from './mocha/plain-mocha.js';
import { offer } from './script/loading/collection.js';
import { guardProcessExit } from './script/loading/exit-guard.js';
import { defineScenario, type ScenarioOptions, type Script } from './script/scenario.js';

guardProcessExit();

/** Defines a scenario. `evictest run FILE` runs it, and under Mocha it is a test. */
export function scenario(id: string, options: ScenarioOptions, script: Script): void {
  const defined = defineScenario(id, options, script);
  if (!offer(defined)) describeScenario({ ...defined, isUsersCode: true });
}

/** For `t.client()`. A script may also import these, and all others, from `@kubernetes/client-node`. */
export const {
  AdmissionregistrationV1Api,
  ApiextensionsV1Api,
  AppsV1Api,
  AutoscalingV2Api,
  BatchV1Api,
  CoordinationV1Api,
  CoreV1Api,
  CustomObjectsApi,
  DiscoveryV1Api,
  EventsV1Api,
  NetworkingV1Api,
  PolicyV1Api,
  RbacAuthorizationV1Api,
  SchedulingV1Api,
  StorageV1Api,
} = CLIENT_CLASSES;

export { expect } from './script/assertions/plugin.js';
export { describeSteps, describeSuite } from './mocha/plain-mocha.js';

export type { Toleration } from './model/kubernetes/toleration.js';
export type { Context } from './script/context.js';
export type { CreateOptions, PodOptions, WorkloadOptions } from './script/verbs/options.js';
export type { DepartureOptions } from './script/assertions/departures.js';
export type { PresenceOptions } from './script/assertions/presence.js';
export type { PatchOptions } from './script/verbs/objects/changes.js';
export type { TestObject } from './script/verbs/objects/object.js';
export type { Timing } from './script/assertions/timing.js';
export type { TestClaim } from './script/verbs/devices/claim.js';
export type { DeviceTaintOptions, TestDevice } from './script/verbs/devices/device.js';
export type { ClaimOptions, DeviceOptions } from './script/verbs/devices/devices.js';
export type { CrashLoopOptions } from './script/verbs/crash-loop.js';
export type { DrainOptions } from './script/verbs/drain/evict-pods.js';
export type { FinishOptions } from './script/verbs/finish.js';
export type { NodeOptions, NodePool } from './script/node-pools.js';
export type { Fault } from './script/faults/fault.js';
export type { Faults } from './script/faults/faults.js';
export type { ObjectTarget } from './script/faults/targets.js';
export type { TestNode } from './script/verbs/node.js';
export type { TolerationSpec } from './install/idle-pod.js';
export type { TestPod } from './script/verbs/pod.js';
export type { Needs } from './script/needs.js';
export type { ScenarioOptions } from './script/scenario.js';
export type { Moment } from './script/runtime/runtime.js';
export type { Selection } from './script/verbs/selection.js';
export type { Workload } from './script/verbs/workload.js';
