import type { V1Container, V1LifecycleHandler, V1Pod, V1Probe } from '@kubernetes/client-node';
import { isObject, type JsonObject, objectsIn, valueAt } from '../../../input/json.js';
import type { KubeObject } from '../../../input/objects.js';
import type { PodSpec } from '../../../input/pod-spec.js';
import { hookMs, initMs, itemsOf } from '../../../input/pod-times.js';
import { FAILURE_KEYS } from '../../../model/kubernetes/default-tolerations.js';
import type { Labels } from '../../../model/kubernetes/selector.js';

// What is kept of an object from a cluster. Variables, commands, annotations and images are not, so no credential is.

const IMAGE = 'registry.k8s.io/pause:3.10';
const OF_A_POD = `affinity nodeSelector tolerations topologySpreadConstraints priorityClassName runtimeClassName
  schedulerName resourceClaims resources restartPolicy terminationGracePeriodSeconds hostNetwork hostPID hostIPC
  securityContext os`;
const OF_A_CONTAINER = 'name ports restartPolicy securityContext';
const OF_A_PROBE = 'initialDelaySeconds periodSeconds successThreshold';

/** The fields of these names, which are separated by white space. */
export function pick(from: unknown, fields: string): JsonObject {
  return Object.fromEntries(
    fields.split(/\s+/).flatMap((field) => {
      const value = valueAt(from, [field]) ?? undefined;
      return value === undefined ? [] : [[field, value]];
    }),
  );
}

/** A cluster that evictest has run on may have its labels. */
export function keptLabels(labels: unknown): Labels {
  const all = Object.entries(isObject(labels) ? labels : {});
  return Object.fromEntries(all.flatMap(([key, value]) => (key.startsWith('evictest/') ? [] : [[key, String(value)]])));
}

/** Its kind, name and labels, with these other fields. */
export function shellOf({ apiVersion, kind, metadata }: KubeObject, fields: JsonObject = {}): KubeObject {
  const labels = keptLabels(metadata?.labels);
  const kept = { ...pick(metadata, 'name namespace'), ...(Object.keys(labels).length > 0 && { labels }) };
  return { apiVersion, kind, metadata: kept, ...fields };
}

/** `pod` is one that was made from it. That shows what admission adds, such as a sidecar. */
export function keptPodSpec(spec: PodSpec, pod?: V1Pod): PodSpec {
  const containersIn = (field: 'containers' | 'initContainers') => {
    const [own, admitted] = [itemsOf(spec[field] as V1Container[] | undefined), pod?.spec?.[field] ?? []];
    const added = admitted.filter(({ name }) => !own.some((one) => one.name === name));
    return [...own, ...added].map((container) => {
      const both = [admitted.find(({ name }) => name === container.name), container];
      const amounts = (kind: 'requests' | 'limits') =>
        Object.fromEntries(both.flatMap((one) => Object.entries(one?.resources?.[kind] ?? {})));
      return {
        ...keptContainer(container, field === 'initContainers'),
        resources: { requests: amounts('requests'), limits: amounts('limits') },
      };
    });
  };
  const [containers, initContainers] = [containersIn('containers'), containersIn('initContainers')];
  const requested = containers.flatMap(({ resources }) => Object.keys(resources.limits));
  const written = (spec.tolerations ?? []).filter(({ key }) => !key?.startsWith('evictest/'));
  const added = (pod?.spec?.tolerations ?? []).filter(
    ({ key = '', tolerationSeconds }) =>
      (requested.includes(key) || (FAILURE_KEYS.includes(key) && tolerationSeconds !== undefined)) &&
      !written.some((one) => (one.key ?? key) === key),
  );
  return {
    ...pick(spec, OF_A_POD),
    nodeSelector: keptLabels(spec.nodeSelector),
    tolerations: [...written, ...added],
    containers,
    initContainers,
    volumes: objectsIn(spec.volumes).flatMap(keptVolume),
  };
}

function keptVolume(volume: JsonObject): JsonObject[] {
  const { name, ephemeral } = volume;
  const spec = valueAt(ephemeral, ['volumeClaimTemplate', 'spec']);
  if (spec) return [{ name, ephemeral: { volumeClaimTemplate: { spec: keptClaimSpec(spec) } } }];
  const source = pick(volume, 'persistentVolumeClaim hostPath emptyDir');
  return Object.keys(source).length > 0 ? [{ name, ...source }] : [];
}

export function keptClaimSpec(spec: unknown): JsonObject {
  return pick(spec, 'accessModes resources storageClassName volumeMode volumeName');
}

/** Of its probes and hooks, only the times are kept. */
function keptContainer(container: V1Container, isInit: boolean): JsonObject {
  const { readinessProbe, startupProbe, lifecycle } = container;
  const probe = (one?: V1Probe) => one && { ...pick(one, OF_A_PROBE), exec: { command: ['true'] } };
  const sleep = (ms: number) => (ms > 0 && ms < Infinity ? { command: ['sleep', String(ms / 1000)] } : undefined);
  const hook = (one?: V1LifecycleHandler) => [sleep(hookMs(one, container))].map((exec) => exec && { exec })[0];
  const [postStart, preStop] = [hook(lifecycle?.postStart), hook(lifecycle?.preStop)];
  return {
    ...pick(container, OF_A_CONTAINER),
    image: IMAGE,
    ...(isInit && !container.restartPolicy && sleep(initMs(container))),
    readinessProbe: probe(readinessProbe),
    startupProbe: probe(startupProbe),
    lifecycle: (postStart ?? preStop) && { postStart, preStop },
  };
}
