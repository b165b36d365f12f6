import type { EventEntry } from './entry.js';
import type { PodLife } from './lives.js';
import type { VolumeEntry, VolumeFreedEntry } from './object-entries.js';

/** The volumes of a timeline's claims. Only simulated ones are recorded. */
export class VolumeIndex {
  /** Each time that a time scale cut short the wait for a failed node to give a volume up. */
  readonly shortenedWaits: { namespace: string; claim: string; from: number; to: number; realMs: number }[] = [];
  /** What the attach/detach controller or a kubelet last said about a pod's volumes. */
  readonly warnings = new Map<PodLife, string>();
  readonly #byClaim = new Map<string, VolumeEntry>();

  of(namespace: string, claim: string): VolumeEntry | undefined {
    return this.#byClaim.get(`${namespace}/${claim}`);
  }

  sawEvent({ object, reason, message }: EventEntry, podNamed: (name: string) => PodLife | undefined): void {
    const isAboutVolume = ['FailedAttachVolume', 'FailedMount', 'FailedMapVolume'].includes(reason);
    const pod = isAboutVolume ? podNamed(object.replace('Pod/', '')) : undefined;
    // A kubelet's "timed out waiting for the condition" says less than the warning before it.
    if (pod && !(this.warnings.has(pod) && message.startsWith('Unable to attach'))) this.warnings.set(pod, message);
  }

  saw(entry: VolumeEntry | VolumeFreedEntry): void {
    const { namespace, claim, at } = entry;
    if (entry.type === 'volume') this.#byClaim.set(`${namespace}/${claim}`, entry);
    else this.shortenedWaits.push({ namespace, claim, from: entry.from, to: at, realMs: entry.realMs });
  }
}
