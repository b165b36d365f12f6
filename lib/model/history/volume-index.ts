import type { VolumeEntry, VolumeFreedEntry } from './object-entries.js';

/** The volumes of a timeline's claims. Only simulated ones are recorded. */
export class VolumeIndex {
  /** Each time that a time scale cut short the wait for a failed node to give a volume up. */
  readonly shortenedWaits: { namespace: string; claim: string; from: number; to: number; realMs: number }[] = [];
  readonly #byClaim = new Map<string, VolumeEntry>();

  of(namespace: string, claim: string): VolumeEntry | undefined {
    return this.#byClaim.get(`${namespace}/${claim}`);
  }

  saw(entry: VolumeEntry | VolumeFreedEntry): void {
    const { namespace, claim, at } = entry;
    if (entry.type === 'volume') this.#byClaim.set(`${namespace}/${claim}`, entry);
    else this.shortenedWaits.push({ namespace, claim, from: entry.from, to: at, realMs: entry.realMs });
  }
}
