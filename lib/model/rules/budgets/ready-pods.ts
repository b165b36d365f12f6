import { countUntil } from '../../../support/bisect.js';
import type { PodLife } from '../../history/lives.js';
import type { Span } from '../../history/span.js';

/** A stretch in which a pod was ready. */
interface ReadySpan extends Span {
  pod: PodLife;
}

/** How many of some pods were ready at any time, as Kubernetes counts. One answer costs a search, and not a pass over the pods. */
export class ReadyPods {
  readonly #starts: number[];
  /** In the order of their ends. */
  readonly #spans: ReadySpan[];

  constructor(pods: readonly PodLife[]) {
    this.#spans = pods.flatMap(readySpansOf).sort((a, b) => (a.to === b.to ? 0 : a.to - b.to));
    this.#starts = this.#spans.map(({ from }) => from).sort((a, b) => a - b);
  }

  countAt(at: number): number {
    return countUntil(this.#starts, (from) => from > at) - this.#endedBy(at);
  }

  /** Those that stopped being ready in a span, each as often as it did. */
  lostIn({ from, to }: Span): PodLife[] {
    return this.#spans.slice(this.#endedBy(from), this.#endedBy(to)).map(({ pod }) => pod);
  }

  #endedBy(at: number): number {
    return countUntil(this.#spans, ({ to }) => to > at);
  }
}

export function wasReadyIn(pod: PodLife, { from, to }: Span): boolean {
  return readySpansOf(pod).some((span) => span.from <= to && span.to > from);
}

function readySpansOf(pod: PodLife): ReadySpan[] {
  return pod.reportedReadiness.flatMap(({ at, ready }, index, all) =>
    ready ? { pod, from: at, to: all[index + 1]?.at ?? Infinity } : [],
  );
}
