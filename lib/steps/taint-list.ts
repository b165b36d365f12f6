import { EFFECTS, sameTaint, type Taint, type TaintSelector } from '../model/kubernetes/taint.js';
import type { Toleration } from '../model/kubernetes/toleration.js';

interface AppliedTaint {
  taint: Taint;
  since: number;
}

/** The taints of one node in a forecast. Only listing them all takes longer as their number grows. */
export class TaintList {
  /** By effect and key. In the order in which they were applied, as are the next. */
  readonly #all = new Map<string, AppliedTaint>();
  /** By key. */
  readonly #noExecute = new Map<string, AppliedTaint & { order: number }>();
  #count = 0;

  get all(): Taint[] {
    return [...this.#all.values()].map(({ taint }) => taint);
  }

  get hasNoExecute(): boolean {
    return this.#noExecute.size > 0;
  }

  select({ key, effect }: TaintSelector): Taint[] {
    return (effect ? [effect] : EFFECTS).flatMap((each) => this.#all.get(`${each} ${key}`)?.taint ?? []);
  }

  has(taint: Taint): boolean {
    return this.select(taint).some((other) => sameTaint(other, taint));
  }

  add(applied: AppliedTaint): void {
    const { key, effect } = applied.taint;
    this.#all.set(`${effect} ${key}`, applied);
    if (effect === 'NoExecute') this.#noExecute.set(key, { ...applied, order: this.#count++ });
  }

  remove(selector: TaintSelector): void {
    for (const { key, effect } of this.select(selector)) {
      this.#all.delete(`${effect} ${key}`);
      if (effect === 'NoExecute') this.#noExecute.delete(key);
    }
  }

  /**
   * Those that can give a pod its first deadline. It tolerates all keys that it does not name alike, so the oldest counts.
   * `others` are those that an operator acts on.
   */
  deciding(tolerations: readonly Toleration[], others: readonly TaintSelector[]): AppliedTaint[] {
    const found: (AppliedTaint & { order: number })[] = [];
    for (const { key = '' } of tolerations) {
      const named = this.#noExecute.get(key);
      if (named) found.push(named);
    }
    for (const other of this.#noExecute.values()) {
      if (found.includes(other)) continue;
      found.push(other);
      break;
    }
    const wanted = others.flatMap(({ key, effect = '' }) => this.#all.get(`${effect} ${key}`) ?? []);
    return [...found.sort((a, b) => a.order - b.order), ...wanted];
  }
}
