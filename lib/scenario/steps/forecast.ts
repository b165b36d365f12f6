import { InputError } from '../../support/input-error.js';
import { didYouMean } from '../../support/suggest.js';
import {
  formatTaint,
  NOT_READY,
  sameTaint,
  selects,
  type Taint,
  type TaintSelector,
  UNREACHABLE,
} from '../../model/kubernetes/taint.js';
import { firstMatch, secondsUnder, type Toleration } from '../../model/kubernetes/toleration.js';
import { ObjectRegistry, type Member } from './object-registry.js';

/** What admission gives a pod that says nothing of a failed node. The time scale does not touch it. */
const DEFAULT_FAILURE_MS = 300_000;

/** An object that the steps create. A workload stands for its pods. */
export interface Planned extends Member {
  /** Absent if it has no pods. */
  tolerations?: Toleration[];
  /** As created, before any edit: a recreated pod has these again. */
  written?: Toleration[];
  nodes: number[];
  scheduled?: boolean;
  bornAt: number;
  /** When it is expected to be evicted or deleted, once the forecast has come to that. */
  leftAt?: number;
  /** The index of the step that made it. */
  step: number;
}

export interface Due {
  at: number;
  taint?: Taint;
}

/**
 * What the steps will lead to if each takes no time and the cluster keeps the rule. It is for refusing and for aiming
 * steps, and never for a verdict. Times are in milliseconds, at the time scale.
 */
export class Forecast {
  now = 0;
  readonly objects = new ObjectRegistry<Planned>(({ tolerations }) => tolerations !== undefined);
  readonly #taints = new Map<number, { taint: Taint; since: number }[]>();

  constructor(readonly timeScale: number) {}

  /** The pods and workloads that have not left. */
  get living(): Planned[] {
    return this.objects.all.filter(({ tolerations, leftAt }) => tolerations && leftAt === undefined);
  }

  taintsOn(node: number): Taint[] {
    return (this.#taints.get(node) ?? []).map(({ taint }) => taint);
  }

  taint(node: number, taint: Taint): void {
    const standing = this.#taints.get(node) ?? [];
    if (standing.some((other) => sameTaint(other.taint, taint))) return;
    this.#taints.set(node, [...standing.filter((other) => !selects(taint, other.taint)), { taint, since: this.now }]);
  }

  /** Removes what is there, if anything. */
  lift(node: number, selector: TaintSelector): void {
    this.#taints.set(node, this.#taints.get(node)?.filter(({ taint }) => !selects(selector, taint)) ?? []);
  }

  checkPresent(node: number, selector: TaintSelector): void {
    const present = this.taintsOn(node);
    if (present.some((taint) => selects(selector, taint))) return;
    const spelt = present.map(({ key, effect }) => formatTaint({ key, effect: selector.effect && effect }));
    const fix =
      didYouMean(formatTaint(selector), spelt) ||
      (spelt.length > 0 ? ` It has ${present.slice(0, 10).map(formatTaint).join(', ')}.` : ' Apply it first.');
    throw new InputError(`node ${node} has no taint ${formatTaint(selector)} at this step.${fix}`);
  }

  /** Its earliest deadline under the taints that stand. */
  dueOf({ kind, tolerations = [], nodes, bornAt }: Planned): Due {
    let due: Due = { at: Infinity };
    for (const { taint, since } of nodes.flatMap((node) => this.#taints.get(node) ?? [])) {
      const ofFailure = taint.effect === 'NoExecute' && (taint.key === NOT_READY || taint.key === UNREACHABLE);
      const ms =
        ofFailure && kind === 'DaemonSet'
          ? Infinity
          : ofFailure && !firstMatch(tolerations, taint)
            ? DEFAULT_FAILURE_MS
            : secondsUnder(tolerations, taint) * 1000 * this.timeScale;
      const at = Math.max(Math.max(since, bornAt) + ms, this.now);
      if (at < due.at) due = { at, taint };
    }
    return due;
  }

  /** Lets time pass. A bare pod that falls due leaves, and a workload lives on in new pods. */
  advanceTo(time: number): void {
    for (const planned of this.living) {
      const { at } = this.dueOf(planned);
      if (planned.kind === 'Pod' && at <= Math.max(time, this.now)) planned.leftAt = at;
    }
    this.now = Math.max(this.now, time);
  }
}
