import { objectsIn } from '../../../input/json.js';
import { podSpecOf } from '../../../input/pod-spec.js';
import { TimeScale } from '../../../install/time-scale.js';
import { DEFAULT_SECONDS } from '../../../model/kubernetes/default-tolerations.js';
import type { Member } from '../copy/copy.js';

/** Only the order of a trial's waits matters, as a result gives each of them its real length back. */
export class RehearsalScale extends TimeScale {
  /** The lengths of all tolerations, in order. The first becomes 1 s, the second 2 s, and so on. */
  readonly #seconds: number[];

  /** With `keepsStart`, a pod still takes the least time of a real one to start. */
  constructor(
    members: readonly Member[],
    usual: Iterable<number>,
    private readonly keepsStart = false,
  ) {
    super(0.01);
    const written = members.flatMap(({ object }) => objectsIn(podSpecOf(object)?.tolerations));
    const all = [DEFAULT_SECONDS, ...usual, ...written.map(({ tolerationSeconds }) => Number(tolerationSeconds))];
    this.#seconds = [...new Set(all.filter((seconds) => seconds > 0))].sort((a, b) => a - b);
  }

  override ms(written: number): number {
    return 1000 * this.#seconds.filter((seconds) => 1000 * seconds <= written).length;
  }

  override kubeletMs({ fixedMs, scaledMs }: { fixedMs: number; scaledMs: number }): number {
    const kept = this.keepsStart ? fixedMs : 0;
    return kept + Math.round(100 * Math.log2(1 + (fixedMs - kept + scaledMs) / 1000));
  }
}
