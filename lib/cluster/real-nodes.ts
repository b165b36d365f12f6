import pLimit, { type LimitFunction } from 'p-limit';
import { now, sleep } from '../support/clock.js';
import { FENCE, RESERVATION_LABEL } from '../kube/marks.js';
import { NodeReservation } from '../kube/undo/node-reservation.js';
import type { Recorder } from '../kube/recorder/recorder.js';
import { InputError } from '../support/input-error.js';
import type { NodeHealth } from '../model/history/entry.js';
import { CORDON, isNodeConditionKey, sameTaint } from '../model/kubernetes/taint.js';
import type { Cluster } from './cluster.js';
import type { ReservedNode, NodeGrant, NodeRequest, NodeSupply } from './node-supply.js';
import { bestFitting, hasTraits, joinPool } from './real-pools.js';

/** How long to wait for a node while none changes hands. Longer than any scenario that another run could be in. */
const OTHER_RUN_MS = 10 * 60_000;
const UNHEALTHY_MS = 60_000;

/** Reserves a cluster's workers, each to one scenario at a time, across all runs on that cluster. */
export class RealNodes implements NodeSupply {
  readonly capacity: number;
  readonly canFail: boolean;
  /** Held by this run now. */
  readonly reservations = new Map<string, NodeReservation>();
  readonly #claimed = new Set<string>();
  readonly #resized = new Set<string>();
  readonly #inTurn = pLimit(1);
  readonly #mayFail: LimitFunction;

  constructor(
    private readonly cluster: Cluster,
    private workers: readonly string[],
    private readonly recorder: Recorder,
    private readonly run: string,
    /** Fires when there is no time left for a node to rest. */
    private readonly hurry: AbortSignal,
  ) {
    this.capacity = workers.length;
    // The controller stops tainting failed nodes when more than two, and 55% or more, of a small zone have failed.
    this.#mayFail = pLimit(Math.max(2, Math.floor(workers.length / 2)));
    this.canFail = cluster.setHealth !== undefined;
  }

  reserve(request: NodeRequest): Promise<NodeGrant> {
    if (!request.willFail) return this.#reserve(request);
    return new Promise((resolve, reject) => {
      const holdPlace = async () => {
        const { nodes, release } = await this.#reserve(request);
        await new Promise<void>((leave) => resolve({ nodes, release: (restMs) => release(restMs).finally(leave) }));
      };
      this.#mayFail(holdPlace).catch(reject);
    });
  }

  /** First come, first served, so that a scenario that needs two nodes is not starved by those that need one. */
  #reserve(request: NodeRequest): Promise<NodeGrant> {
    return this.#inTurn(() => this.#claim(request)).then((names) => this.#take(names, request));
  }

  #isHealthy(name: string): boolean {
    const state = this.recorder.nodes.get(name)?.state;
    const expected = this.cluster.cordoned?.includes(name) ? CORDON.key : undefined;
    return state?.ready === 'True' && !state.taints.some(({ key }) => isNodeConditionKey(key) && key !== expected);
  }

  #isReserved(name: string): boolean {
    return this.#claimed.has(name) || this.recorder.nodes.get(name)?.labels[RESERVATION_LABEL] !== undefined;
  }

  async #claim({ nodes, signal }: NodeRequest): Promise<string[]> {
    const free = () => this.workers.filter((name) => !this.#isReserved(name) && this.#isHealthy(name));
    let busyAt = now();
    const enough = () => {
      if (this.#claimed.size > 0) busyAt = now();
      return free().length >= nodes.length;
    };
    const deadline = () => {
      if (this.#claimed.size > 0) return now() + UNHEALTHY_MS;
      return busyAt + (this.workers.some((name) => this.#isReserved(name)) ? OTHER_RUN_MS : UNHEALTHY_MS);
    };
    if (!(await this.recorder.untilNodes(this.workers, enough, signal, deadline))) {
      const why = this.workers
        .filter((name) => !free().includes(name))
        .map((name) => `${name} is ${this.#isReserved(name) ? 'held by another run' : 'not healthy'}`);
      throw new InputError(`No node came free: ${why.join(', ')}. If a run was killed, use "evictest cleanup".`);
    }
    const names = bestFitting(nodes, free(), (name) => this.recorder.nodes.get(name)?.labels ?? {});
    for (const name of names) this.#claimed.add(name);
    // In rotation, so that a second attempt gets another node where there is one.
    this.workers = [...this.workers.filter((name) => !names.includes(name)), ...names];
    return names;
  }

  async #take(names: string[], request: NodeRequest): Promise<NodeGrant> {
    const { label, signal } = request;
    const failed = new Set<string>();
    const release = (restMs: number) => this.#release(names, failed, restMs);
    const nodes: ReservedNode[] = [];
    try {
      for (const [index, traits] of request.nodes.entries()) {
        const name = names[index] as string;
        const reservation = await NodeReservation.take(this.cluster.api, name, this.run, label, signal);
        if (!reservation) break;
        this.reservations.set(name, reservation);
        if (traits.size) {
          this.#resized.add(name);
          await this.cluster.sizing?.set(name, traits.size);
        }
        await joinPool(this.cluster, reservation, traits, signal);
        const expected = { ...traits, labels: { ...traits.labels, [RESERVATION_LABEL]: label } };
        const [seen, deadline] = [() => hasTraits(this.recorder.nodes.get(name), expected), now() + UNHEALTHY_MS];
        if (!(await this.recorder.untilNodes([name], seen, signal, () => deadline)))
          throw new Error(`The watch never showed the reservation on ${name}.`);
        const { setHealth } = this.cluster;
        const fail = (health: NodeHealth) => (failed.add(name), setHealth?.(name, health) ?? Promise.resolve());
        nodes.push({ reservation, simulated: false, setHealth: setHealth && fail });
      }
    } catch (error) {
      await release(0).catch(() => undefined);
      throw error;
    }
    if (nodes.length === names.length) return { nodes, release };
    // Another run got there first. Holding on to the rest could deadlock with it.
    await release(0);
    await sleep(100 + Math.random() * 200, signal);
    return this.#reserve(request);
  }

  async #release(names: string[], failed: Set<string>, restMs: number): Promise<void> {
    const outcomes = await Promise.allSettled(
      names.map(async (name) => {
        const reservation = this.reservations.get(name);
        try {
          if (reservation) await this.#restore(reservation, failed.has(name), restMs);
          this.reservations.delete(name);
        } finally {
          this.#claimed.delete(name);
          this.recorder.changes.notify();
        }
      }),
    );
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  }

  /** The fence stays up while the controller catches up with the untaint, so that no run's next pod can race with it. */
  async #restore(reservation: NodeReservation, failed: boolean, restMs: number): Promise<void> {
    if (failed) await this.cluster.setHealth?.(reservation.name, 'healthy');
    if (!this.hurry.aborted && restMs > 0) {
      const remove = reservation.record.taints.filter((taint) => !sameTaint(taint, FENCE));
      const untainted = await reservation.changeTaints({ add: [], remove }).then(
        () => true,
        () => false,
      );
      if (failed) await this.#recovered(reservation.name);
      if (untainted) await sleep(restMs, this.hurry).catch(() => undefined);
    }
    if (this.#resized.delete(reservation.name)) await this.cluster.sizing?.set(reservation.name);
    await reservation.release();
  }

  async #recovered(name: string): Promise<void> {
    const deadline = now() + UNHEALTHY_MS;
    await this.recorder.changes
      .until(
        () => this.#isHealthy(name),
        this.hurry,
        () => deadline,
      )
      .catch(() => undefined);
  }
}
