import type { Recording } from '../../kube/recorder/recording.js';
import { shownName } from '../../model/history/namespace-index.js';
import type { ActionEntry } from '../../model/history/entry.js';
import type { NodeLife, PodLife, WorkloadLife } from '../../model/history/lives.js';
import { isEvicting } from '../../model/history/operators.js';
import { couldHaveBeenOn, placedAt, wasScheduled } from '../../model/workloads/scheduling.js';
import { isDisruption } from './is-disruption.js';
import type { Coverage } from './coverage.js';

/** Ends the script quietly. The history has a `miss` entry that says why. */
export class Missed extends Error {}

/** The same, where nothing has been tested yet. There is nothing to wait for, and another attempt follows. */
export class PlaceAgain extends Missed {}

/** Finds the workloads that a script's disturbances missed by chance. A step file chooses its nodes, and tells it nothing. */
export class Reach {
  readonly #expected: (() => PodLife[])[] = [];
  /** When the script first looked where a pod of each is. From then on, it has chosen its nodes. */
  readonly #locatedAt = new Map<WorkloadLife, number>();
  #isScript = true;

  constructor(
    private readonly recording: Recording,
    readonly coverage?: Coverage,
  ) {}

  /** The steps see to it themselves that they meet the pods. */
  leaveToSteps(): void {
    this.#isScript = false;
  }

  expectedOf(pods: () => PodLife[]): void {
    this.#expected.push(pods);
  }

  located(pods: readonly PodLife[]): void {
    const { timeline } = this.recording;
    for (const pod of pods.filter(({ node }) => node))
      if (!this.#locatedAt.has(timeline.workloads.of(pod)))
        this.#locatedAt.set(timeline.workloads.of(pod), timeline.now);
  }

  /** For an assertion that these pods leave, which only luck would decide. */
  endIfMissed(pods: readonly PodLife[]): void {
    if (this.#record(pods)) throw new Missed();
  }

  /** At the end of the script. A drain must finish whichever pod it meets, so it is about every workload. */
  recordMisses(): void {
    const { pods, actionEntries } = this.recording.timeline;
    const isOfAll = this.#expected.length === 0 || actionEntries.some(({ verb }) => verb === 'drain');
    this.#record(isOfAll ? [...pods.values()] : [...new Set(this.#expected)].flatMap((find) => find()));
  }

  #record(pods: readonly PodLife[]): boolean {
    const { timeline } = this.recording;
    if (!this.#isScript || timeline.nodes.size < 2) return false;
    const reasons = [...new Set(pods.map((pod) => timeline.workloads.of(pod)))].flatMap(
      (one) => this.#whyMissed(one) ?? [],
    );
    for (const reason of reasons) this.recording.record({ type: 'miss', reason });
    return reasons.length > 0;
  }

  #whyMissed(workload: WorkloadLife): string | undefined {
    const { timeline } = this.recording;
    const { kind, pods } = workload;
    if (!pods.some(wasScheduled)) return undefined;
    const hits = timeline.actionEntries.flatMap((action) => {
      const node = this.#nodeDisturbedBy(action);
      return node ? { node, at: action.at, placed: placedAt(pods, action.at) } : [];
    });
    const hasMet = hits.some(({ node, at }) =>
      pods.some((pod) => pod.node === node && (pod.deletedAt ?? Infinity) > at),
    );
    const locatedAt = this.#locatedAt.get(workload) ?? Infinity;
    const miss = hits.find(
      ({ node, at, placed }) => at < locatedAt && placed.some((pod) => couldHaveBeenOn(pod, node)),
    );
    if (hasMet || !miss) return undefined;
    return `${kind} ${shownName(workload)} had no pod on ${miss.node.name} when the script disturbed that node, only because the scheduler chose another. Take the node from its pod, with pod.on(nodes)`;
  }

  #nodeDisturbedBy(action: ActionEntry): NodeLife | undefined {
    const { nodes, start } = this.recording.timeline;
    if (!('node' in action) || !isDisruption(action)) return undefined;
    const isHarmless = action.verb === 'taint' && !action.add.some((taint) => isEvicting(taint, start.operators));
    return isHarmless ? undefined : nodes.get(action.node);
  }
}
