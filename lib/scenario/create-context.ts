import type { Cluster } from '../cluster/cluster.js';
import type { ReservedNode } from '../cluster/node-supply.js';
import { typedClients } from '../kube/client/typed-client.js';
import { Confinement } from './confinement.js';
import { Context } from './context.js';
import { Faults } from './faults.js';
import { TestNode } from './node.js';
import type { PodDefaults } from './pod-spec.js';
import { ScenarioRuntime } from './runtime.js';
import type { Scenario } from './scenario.js';
import type { Inputs } from './stand-ins.js';

/** Where one attempt at a scenario runs. */
export interface ScenarioEnv extends Pick<ScenarioRuntime, 'namespace' | 'recorder' | 'recording' | 'timeScale'> {
  scenario: Scenario;
  cluster: Pick<Cluster, 'api' | 'kind' | 'controller' | 'evictBystanders' | 'cordoned'>;
  nodes: ReservedNode[];
  podDefaults: PodDefaults;
  inputs: Inputs;
}

/** Builds a script's `t`, and gives each part of it only what that part needs. `signal` stops its verbs. */
export async function createContext(env: ScenarioEnv, signal: AbortSignal): Promise<Context> {
  const { scenario, cluster, namespace, nodes, recorder, recording, timeScale, podDefaults, inputs } = env;
  const [{ api, controller }, { needs, file, podSecurity }] = [cluster, scenario];
  const reservations = nodes.map(({ reservation }) => reservation);
  const hasRealNodes = nodes.some(({ simulated }) => !simulated);
  const mayUseNode = !hasRealNodes || podSecurity === 'privileged';
  const shared = cluster.kind === 'existing' ? { mayUseNode, note: (text: string) => runtime.note(text) } : undefined;
  const confinement = new Confinement({ namespace, nodes: reservations, timeScale, podDefaults, shared });
  const runtime: ScenarioRuntime = new ScenarioRuntime(
    { api, namespace, recorder, recording, confinement, timeScale, hasRealNodes },
    signal,
  );
  const rights = {
    mayFail: needs.nodeFailure === true,
    mayCordon: !cluster.cordoned?.length,
    mayEvictBystanders: cluster.evictBystanders,
    mayRemoveAnyTaint: !hasRealNodes || cluster.kind === 'kind',
  };
  return new Context(runtime, {
    nodes: nodes.map((reserved) => new TestNode(runtime, reserved, rights)),
    faults: new Faults(runtime, { controller, needs, nodes: reservations.map(({ name }) => name) }),
    clients: await typedClients(api, signal),
    podDefaults,
    inputs,
    file,
  });
}
