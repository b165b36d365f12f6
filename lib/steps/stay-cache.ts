import type { Taint } from '../model/kubernetes/taint.js';
import type { Toleration } from '../model/kubernetes/toleration.js';
import { firstDue } from '../model/rules/deadlines/due.js';
import { nodeTaints } from '../model/rules/deadlines/node-taints/evictor.js';

const NOT_ASKED = -1;

/** A NoExecute taint, with `key=value` written once for all the pods that it meets. */
export interface NamedTaint {
  taint: Taint;
  pair: string;
}

export function pairOf({ key = '', value = '' }: Toleration): string {
  return `${key}=${value}`;
}

/**
 * Remembers how long a pod may stay under a new NoExecute taint. Tolerations treat alike all the keys, and all the
 * values, that they do not name. So the rule is asked a few times for a pod, however many taints there are.
 */
export class StayCache {
  /** By key, and by `key=value`. */
  readonly #named = new Map<string, number>();
  #others = NOT_ASKED;
  readonly #comparesValues: boolean;

  constructor(private readonly tolerations: readonly Toleration[]) {
    for (const toleration of tolerations)
      if (toleration.key) {
        this.#named.set(toleration.key, NOT_ASKED);
        if (toleration.operator !== 'Exists') this.#named.set(pairOf(toleration), NOT_ASKED);
      }
    this.#comparesValues = tolerations.some(({ operator }) => operator === 'Gt' || operator === 'Lt');
  }

  msUnder({ taint, pair }: NamedTaint): number {
    const byKey = this.#named.get(taint.key);
    if (byKey === undefined) return this.#others === NOT_ASKED ? (this.#others = this.#ask(taint)) : this.#others;
    if (this.#comparesValues) return this.#ask(taint);
    const byPair = this.#named.get(pair);
    const known = byPair ?? byKey;
    if (known !== NOT_ASKED) return known;
    const ms = this.#ask(taint);
    this.#named.set(byPair === undefined ? taint.key : pair, ms);
    return ms;
  }

  #ask(taint: Taint): number {
    return firstDue(nodeTaints, { tolerations: this.tolerations, taints: [{ taint }] })?.at ?? Infinity;
  }
}
