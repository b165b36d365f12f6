import type { Cluster } from '../../cluster/cluster.js';
import type { ClusterWideObjects } from '../../cluster/cluster-wide.js';
import type { SimulatedDriver } from '../../cluster/devices/driver.js';
import { clusterArguments } from '../../cluster/existing/existing.js';
import type { NodeGrant } from '../../cluster/node-supply.js';
import type { ScenarioNamespaces } from '../../cluster/scenario-namespaces.js';
import { now } from '../../support/clock.js';
import type { KubeconfigChoice } from '../../kube/client/credentials.js';
import { markerOf } from '../../kube/marks.js';
import { removeNamespace, removePods } from '../../kube/undo/namespaces.js';
import {
  findLeftovers,
  lingeringNamespaces,
  noLeftovers,
  removeLeftovers,
  type Leftovers,
  type Unfinished,
} from '../../kube/undo/leftovers.js';
import { commandLine } from '../../support/command-line.js';
import { InputError, messageOf } from '../../support/input-error.js';

/** The loud end of an undo that failed. */
export function unfinishedError(unfinished: readonly Unfinished[], choice: KubeconfigChoice): InputError {
  const cluster = clusterArguments(choice);
  const lines = unfinished.flatMap(({ cause, commands }) => [
    `  ${cause}`,
    ...commands.map((command) => `    ${commandLine('kubectl', ...cluster, ...command)}`),
  ]);
  const retry = commandLine('evictest', 'cleanup', ...cluster);
  return new InputError(
    ['UNDO FAILED: THE CLUSTER IS NOT AS IT WAS FOUND.', `Finish with "${retry}", or by hand:`, ...lines].join('\n'),
  );
}

/** A scenario's changes could not be taken back, so its cluster is unfit for the next. */
export class NotUndone extends InputError {
  constructor(cause: unknown) {
    super(`The changes of a scenario could not be undone, so no other can follow it: ${messageOf(cause)}`);
  }
}

interface Used {
  /** It made more than bare pods. */
  hasObjects: boolean;
  /** How long a real node rests before its next reservation. */
  restMs: number;
  clusterWide?: ClusterWideObjects;
}

/** All that a run has on its cluster, and the undoing of it. */
export class CleanupTracker {
  readonly #held = new Map<ScenarioNamespaces, NodeGrant | undefined>();
  readonly #undoing = new Set<Promise<unknown>>();

  constructor(
    private readonly cluster: Cluster,
    private readonly run: string,
    private readonly driver?: SimulatedDriver,
  ) {}

  hold(namespaces: ScenarioNamespaces, grant?: NodeGrant): void {
    this.#held.set(namespaces, grant);
  }

  /** Deleting a namespace costs the control plane a hundred calls, which one that is thrown away can be spared. */
  giveBack(namespaces: ScenarioNamespaces, { hasObjects, restMs, clusterWide }: Used): Promise<void> {
    const [{ api, disposable }, namespace] = [this.cluster, namespaces.own];
    const undo = async () => {
      const lifted = await Promise.allSettled([clusterWide?.liftPolicies().then(() => clusterWide.withdraw())]);
      const released = Promise.resolve(this.#held.get(namespaces)?.release(restMs));
      const own = Promise.allSettled([
        disposable && !hasObjects ? removePods(api, namespace) : removeNamespace(api, namespace),
        ...namespaces.undo(released),
        released,
        this.driver?.release(namespace),
      ]);
      return [...lifted, ...(await Promise.allSettled([clusterWide?.remove(own)])), ...(await own)];
    };
    const undoing = undo().then((outcomes) => {
      this.#undoing.delete(undoing);
      for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
      this.#held.delete(namespaces);
    });
    this.#undoing.add(undoing);
    return undoing;
  }

  /** Waits for the undoing that is under way. */
  async untilIdle(): Promise<void> {
    await Promise.allSettled(this.#undoing);
  }

  /** Removes whatever the cluster says is still ours. Answers with what could not be, and with what is still terminating. */
  async sweep(deadline: () => number): Promise<{ unfinished: Unfinished[]; lingering: string[] }> {
    const { api } = this.cluster;
    await this.untilIdle();
    const found = await findLeftovers(api, { devices: !!this.driver }).then(
      (runs) => runs.find(({ run }) => run === this.run) ?? noLeftovers(this.run),
      () => this.#remembered(),
    );
    const unfinished = await removeLeftovers(api, found);
    const lingering =
      unfinished.length > 0 || now() > deadline()
        ? []
        : await lingeringNamespaces(api, this.run, deadline).catch(() => []);
    return { unfinished, lingering };
  }

  /** For when the cluster cannot be asked. */
  #remembered(): Leftovers {
    const leftovers = {
      ...noLeftovers(this.run),
      namespaces: [...[...this.#held.keys()].flatMap(({ own, created }) => [own, ...created]), markerOf(this.run)],
    };
    leftovers.deviceObjects.push(...(this.driver?.objects ?? []));
    for (const { reservation, simulated } of [...this.#held.values()].flatMap((grant) => grant?.nodes ?? [])) {
      if (simulated) leftovers.simulatedNodes.push(reservation.name);
      else leftovers.nodes.set(reservation.name, reservation.record);
    }
    return leftovers;
  }
}
