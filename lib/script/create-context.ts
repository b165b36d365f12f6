import type { Cluster } from '../cluster/cluster.js';
import type { ClusterWideObjects } from '../cluster/cluster-wide.js';
import type { SimulatedDriver } from '../cluster/devices/driver.js';
import type { NodeGrant, NodeTraits, ReservedNode } from '../cluster/node-supply.js';
import type { Operators } from '../cluster/operators/operators.js';
import type { ScenarioNamespaces } from '../cluster/scenario-namespaces.js';
import { typedClients } from '../kube/client/typed-client.js';
import type { Recorder } from '../kube/recorder/recorder.js';
import type { Taint } from '../model/kubernetes/taint.js';
import { Confinement } from '../install/confinement.js';
import { Context } from './context.js';
import type { Coverage } from './runtime/coverage.js';
import { Devices } from './verbs/devices/devices.js';
import { Faults } from './faults/faults.js';
import { Meanwhile } from './faults/meanwhile.js';
import { IdlePods } from './verbs/idle-pods.js';
import { Installer } from './verbs/installer.js';
import { registerNode, TestNode } from './verbs/node.js';
import { OperatorPods } from './verbs/operator-pods/operator-pods.js';
import { Webhooks } from './verbs/webhooks/webhooks.js';
import type { Tester } from './verbs/pause.js';
import type { PodDefaults } from '../install/idle-pod.js';
import { NamedObjects } from './runtime/named-objects.js';
import { FurtherNamespaces } from './runtime/namespaces.js';
import { ScenarioRuntime } from './runtime/runtime.js';
import { mayDisturb } from './needs.js';
import type { Scenario } from './scenario.js';
import type { Inputs } from './verbs/stand-ins.js';

/** Where one attempt at a scenario runs. */
export interface ScenarioEnv extends Pick<ScenarioRuntime, 'recording' | 'timeScale'> {
  recorder: Recorder;
  scenario: Scenario;
  namespaces: ScenarioNamespaces;
  cluster: Pick<Cluster, 'api' | 'kind' | 'controller' | 'evictBystanders' | 'cordoned' | 'webhookServer'>;
  operators: Operators;
  nodes: ReservedNode[];
  addNode: NodeGrant['add'];
  /** Only on a cluster that is the run's own. */
  clusterWide?: ClusterWideObjects;
  /** Only on a cluster that has simulated devices. */
  driver?: SimulatedDriver;
  untilDevicesEvict: () => Promise<unknown>;
  /** What the attempts before this one have met. Without it, no other attempt follows. */
  coverage?: Coverage;
  podDefaults: PodDefaults;
  inputs: Inputs;
  tester: Tester;
}

/** Builds a script's `t`, and gives each part of it only what that part needs. `signal` stops its verbs, and `ended` fires when its history has ended. */
export async function createContext(env: ScenarioEnv, signal: AbortSignal, ended: AbortSignal): Promise<Context> {
  const { scenario, cluster, namespaces, nodes, recorder, recording, timeScale, podDefaults, inputs } = env;
  const [{ api, controller }, { needs, file, podSecurity }] = [cluster, scenario];
  const reservations = nodes.map(({ reservation }) => reservation);
  const hasRealNodes = nodes.some(({ simulated }) => !simulated);
  const mayUseNode = !hasRealNodes || podSecurity === 'privileged';
  const isShared = cluster.kind === 'existing';
  const namespace = namespaces.own;
  const further = new FurtherNamespaces({
    namespaces,
    recorder,
    recording,
    clusterWide: env.clusterWide,
    maySetPodSecurity: !podSecurity && !(isShared && hasRealNodes),
  });
  const confinement = new Confinement({
    namespace,
    namespaceFor: (written) => namespaces.nameOf(written),
    nodes: reservations,
    labelsOf: (name) => recording.timeline.nodes.get(name)?.labels ?? {},
    hasPools: needs.pools !== undefined,
    timeScale,
    podDefaults,
    shared: isShared ? { mayUseNode, hasRealNodes } : undefined,
    note: (text) => runtime.note(text),
  });
  const runtime: ScenarioRuntime = new ScenarioRuntime(
    {
      api,
      namespace,
      recorder,
      recording,
      confinement,
      timeScale,
      hasRealNodes,
      coverage: env.coverage,
      further,
      objects: new NamedObjects({ ...env, api, isAlone: needs.alone === true, ended }),
    },
    signal,
  );
  const rights = {
    mayFail: needs.nodeFailure === true,
    mayCordon: !cluster.cordoned?.length,
    mayEvictBystanders: cluster.evictBystanders,
    mayRemoveAnyTaint: !hasRealNodes || cluster.kind === 'kind',
    whySkippedFor: (taints: readonly Taint[]) => env.operators.whyNotWith(taints),
  };
  const testNodes = nodes.map((reserved) => new TestNode(runtime, reserved, rights));
  const operatorPods = new OperatorPods(runtime, {
    nodes: reservations,
    clusterWide: env.clusterWide,
    // No container runs on the embedded cluster, so it has only the operators that evictest starts.
    mayBeThere: cluster.kind !== 'embedded' || !!recording.timeline.start.operators?.length,
  });
  const installer = new Installer(runtime, operatorPods, new Webhooks(runtime, cluster.webhookServer, ended), {
    clusterWide: env.clusterWide,
    isAlone: needs.alone === true,
  });
  const devices = new Devices(runtime, {
    driver: needs.devices ? env.driver : undefined,
    nodes: testNodes,
    isAlone: needs.alone === true,
  });
  const nodeNames = reservations.map(({ name }) => name);
  // The parts share these lists, and so each of them knows the new node.
  const addNode = async (traits: NodeTraits) => {
    const reserved = await registerNode(runtime, env.addNode, traits, (name) => {
      nodeNames.push(name);
      recorder.addNode(recording, name);
    });
    const node = new TestNode(runtime, reserved, rights);
    reservations.push(reserved.reservation);
    testNodes.push(node);
    await operatorPods.admitTo(reserved.reservation);
    return node;
  };
  return new Context(runtime, {
    nodes: testNodes,
    addNode,
    pools: needs.pools,
    faults: new Faults(runtime, {
      controller,
      operators: env.operators,
      untilDevicesEvict: env.untilDevicesEvict,
      needs,
      mayDisturb: mayDisturb(needs),
      nodes: nodeNames,
      meanwhile: new Meanwhile(runtime, testNodes, devices),
      ended,
    }),
    clients: await typedClients(api, signal),
    installer,
    operatorPods,
    idlePods: new IdlePods(runtime, testNodes, podDefaults, installer, devices),
    devices,
    inputs,
    tester: env.tester,
    file,
  });
}
