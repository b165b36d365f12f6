import { hasEnded, type PodLife, type WorkloadLife } from '../../../model/history/lives.js';
import { shownName } from '../../../model/history/namespace-index.js';
import { availabilityOf } from '../../../model/workloads/availability.js';
import { whyPending } from '../../../model/workloads/pending-words.js';
import { pendingCauseOf } from '../../../model/workloads/pending.js';
import { whyRefused } from '../../../model/workloads/refusals.js';
import { restsAt } from '../../../model/workloads/rest.js';
import { inWords } from '../../../support/duration.js';
import { conclude } from '../../runtime/conclude.js';
import { untilPaced } from '../../runtime/paced.js';
import type { ScenarioRuntime } from '../../runtime/runtime.js';
import { untilSettled } from '../../runtime/settle.js';
import { deadlineOf } from './evict-pods.js';
import type { Witness } from './witness.js';

/** Between the nodes of a rolling upgrade: waits until each workload has as many ready pods as it had before. */
export class ReadyAgain {
  readonly #before: Map<WorkloadLife, number>;

  constructor(
    private readonly runtime: ScenarioRuntime,
    private readonly timeout?: string,
    private readonly witness?: Witness,
  ) {
    const { timeline } = runtime;
    // Nothing replaces a bare pod, and a Job serves no one.
    const served = timeline.workloads.all.filter(({ kind }) => kind !== 'Pod' && kind !== 'Job');
    this.#before = new Map(served.map((workload) => [workload, availabilityOf(workload, timeline).ready]));
  }

  /** The node is given back once they are ready, or sooner if the pods that are missing have no other node to go to. */
  async around(node: string, uncordon: () => Promise<unknown>): Promise<void> {
    const { runtime, witness } = this;
    const began = runtime.now();
    if (await this.#until(() => this.#short().every((workload) => this.#isOutOfRoom(workload)))) {
      for (const workload of this.#short().filter((one) => this.#isOutOfRoom(one))) {
        witness?.waited(node, workload);
        runtime.note(
          `${workload.kind} ${shownName(workload)} had no other node for its pods, so they waited until the drained node was uncordoned.`,
        );
      }
      await uncordon();
      if (await this.#until(() => this.#short().length === 0)) {
        // No later node is held up by a workload that has got as far as it can.
        for (const workload of this.#short()) this.#before.delete(workload);
        return;
      }
    }

    if (this.timeout) runtime.ranOut(this.timeout, began);
    const [workload] = this.#short() as [WorkloadLife];
    const { ready } = availabilityOf(workload, runtime.timeline);
    const waiting = workload.pods.find(({ phase, deletedAt }) => phase === 'Pending' && deletedAt === undefined);
    const cause = waiting
      ? `${waiting.name} is Pending, ${whyPending(waiting, runtime.timeline)}`
      : whyRefused(workload, runtime.timeline);
    conclude(runtime, {
      check: 'drain',
      passed: false,
      subject: `${workload.kind} ${shownName(workload)}`,
      expected: `to be ready again after the drain of ${node}`,
      observed: `it has ${ready} of ${this.#wanted(workload)} ready pods after ${inWords(runtime.realMsSince(began))}${cause ? `; ${cause}` : ''}`,
      about: { node, workload: `${workload.kind}/${workload.name}`, ...runtime.unlessOwn(workload.namespace) },
    });
  }

  /** With a witness, it is enough that nothing more can happen. */
  async #until(holds: () => boolean): Promise<boolean> {
    if (this.witness) {
      await untilSettled(this.runtime, this.runtime.signal, (timeline) => (holds() ? -Infinity : restsAt(timeline)));
      return true;
    }
    const progress = () => [...this.#before.keys()].map(({ readyCounts }) => readyCounts.at(-1)?.at ?? 0);
    return untilPaced(this.runtime, holds, deadlineOf(this.runtime, this.timeout, progress));
  }

  #wanted(workload: WorkloadLife): number {
    return Math.min(
      this.#before.get(workload) ?? 0,
      availabilityOf(workload, this.runtime.timeline).wanted ?? Infinity,
    );
  }

  #missing(workload: WorkloadLife): number {
    return this.#wanted(workload) - availabilityOf(workload, this.runtime.timeline).ready;
  }

  #short(): WorkloadLife[] {
    return [...this.#before.keys()].filter((workload) => this.#missing(workload) > 0);
  }

  /** Nothing more will become ready as things stand. A StatefulSet makes no further pod while one is Pending. */
  #isOutOfRoom(workload: WorkloadLife): boolean {
    const isStuck = (pod: PodLife) => !pod.node && pendingCauseOf(pod, this.runtime.timeline).kind !== 'waiting';
    const unready = workload.pods.filter((pod) => !pod.ready && pod.deletedAt === undefined && !hasEnded(pod));
    return unready.length > 0 && unready.every(isStuck);
  }
}
