import type { Node } from '../../kube/objects.js';
import { parseTaint } from '../../model/kubernetes/taint.js';
import { InputError } from '../../support/input-error.js';
import type { PodDefaults } from '../../install/idle-pod.js';
import { defineScenario, type Scenario } from '../../script/scenario.js';

const FALLBACK_IMAGE = 'registry.k8s.io/pause:3.10';
/** Its name in Kubernetes, k3s and OpenShift, with a tag or a digest. */
const PAUSE = /\/((mirrored-)?pause(-(amd64|arm64))?|(ose|origin)-pod)(:[\w.-]+|@sha256:\w+)$/;
/** The user of the official pause image. */
const NOBODY = 65535;
const START_MS = 15_000;
const RECOVERY_MS = 120_000;
const CANARY_TAINT = 'evictest/canary:NoExecute';

/** A pause image that all these nodes already have, so that nothing is pulled. */
export function imageOn(nodes: readonly Node[]): string {
  const [first = [], ...others] = nodes.map(({ status }) => status?.images?.flatMap(({ names }) => names ?? []) ?? []);
  const common = first.filter((name) => PAUSE.test(name) && others.every((names) => names.includes(name)));
  return common.find((name) => !name.includes('@')) ?? common[0] ?? FALLBACK_IMAGE;
}

/** Starts one pod, so that a bad image is reported once, and finds out whether the image needs to be given a user. */
export function podCanary(podDefaults: PodDefaults): Scenario {
  return defineScenario('pod-canary', {}, async (t) => {
    await t.pod().catch((error: unknown) => {
      if (!(error instanceof InputError) || !error.message.includes('runAsNonRoot')) throw error;
      podDefaults.runAsUser = NOBODY;
      return t.pod();
    });
    t.skip('a pod can start');
  });
}

/** Is told whether the controller evicted the test pod. It is not called if the test could not be made. */
type OnOutcome = (hasEvicted: boolean) => void;

/** The controller for device taints starts after the others, and nothing else shows when it has. */
export function deviceCanary(onOutcome: OnOutcome): Scenario {
  return defineScenario('device-canary', { needs: { devices: true, alone: true } }, async (t) => {
    const device = await t.device();
    const pod = await t.pod({ device });
    await device.taint(CANARY_TAINT, { by: 'driver' });
    onOutcome(await t.runtime.until(() => pod.deleted, t.runtime.allow(START_MS)));
    t.skip('the controller has had its time to start');
  });
}

/** Nothing else shows that a taint controller runs, or that its watches have come back after an outage. */
export function evictionCanary(onOutcome: OnOutcome, { taint = CANARY_TAINT, isAfterOutage = false } = {}): Scenario {
  return defineScenario('eviction-canary', { evictions: 1 }, async (t) => {
    const [node, pod] = [await t.node(), await t.pod({ gracePeriodSeconds: 0, wait: false })];
    await node.taint(taint);
    onOutcome(await t.runtime.until(() => pod.deleted, t.runtime.allow(isAfterOutage ? RECOVERY_MS : START_MS)));
    t.skip('the controller has had its time');
  });
}

/**
 * The taints to test the controller with, in turn, or none if no scenario depends on it. Where ours would evict someone
 * else's pod, one of the scenarios' own is safe.
 */
export function canaryTaintsFor(scenarios: readonly Scenario[]): string[] {
  const needs = scenarios.map((scenario) => scenario.needs);
  const own = needs.flatMap(({ taints = [] }) => taints).filter((taint) => parseTaint(taint).effect === 'NoExecute');
  const isNeeded = own.length > 0 || needs.some(({ taints, nodeFailure }) => !taints || nodeFailure);
  return isNeeded ? [CANARY_TAINT, ...own.slice(0, 1)] : [];
}
