import { type PlacedTaint, sameTaint, selects, type Taint, type TaintSelector } from '../model/kubernetes/taint.js';
import type { Toleration } from '../model/kubernetes/toleration.js';
import { deviceTaints } from '../model/rules/deadlines/device-taints/evictor.js';
import { type Due, firstDue } from '../model/rules/deadlines/due.js';

/** The devices of a pod, by name, and the tolerations of their claim as they were written. */
export interface ForecastClaim {
  devices: string[];
  tolerations: Toleration[];
}

interface Standing {
  taint: PlacedTaint;
  by: string;
  countsFrom: number;
}

/** The taints that the steps have put on devices. `timeAdded` is rounded down, so a pod may go up to a second sooner. */
export class ForecastDevices {
  readonly #standing = new Map<string, Standing[]>();

  /** A taint overwrites one from the same source that has the same key and effect. */
  update(device: string, by: string, change: { remove?: TaintSelector[]; add?: Taint[] }, now: number): void {
    const { remove = [], add = [] } = change;
    const without = (all: Standing[], selectors: TaintSelector[]) =>
      all.filter((one) => one.by !== by || !selectors.some((selector) => selects(selector, one.taint)));
    const kept = without(this.#standing.get(device) ?? [], remove);
    const added = add.filter((taint) => !kept.some((one) => one.by === by && sameTaint(one.taint, taint)));
    const fresh = added.map((taint) => ({ taint: { ...taint, device }, by, countsFrom: now }));
    this.#standing.set(device, [...without(kept, added), ...fresh]);
  }

  dueOf({ devices, tolerations }: ForecastClaim, boundAt: number): Due | undefined {
    const taints = devices.flatMap((device) => this.#standing.get(device) ?? []);
    return firstDue(deviceTaints, { devices: devices.map((device) => ({ device, tolerations })), taints, boundAt });
  }
}
