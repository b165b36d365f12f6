import type { Span } from '../../../model/history/span.js';
import { isVersion, parseVersion } from '../../../model/kubernetes/version.js';
import { InputError } from '../../../support/input-error.js';
import { Events } from './events.js';
import { MAX_KEPT } from './limits.js';
import type { Share } from './objects.js';
import type { ControllerLine, Dumped, NodeRecord, PodRecord, Source, VersionSign } from './records.js';
import { Requests } from './requests.js';

/** What the readers of all files have kept so far. */
export class Collector {
  readonly sources: Source[] = [];
  readonly requests = new Requests();
  readonly nodes: Dumped<NodeRecord>[] = [];
  readonly pods: Dumped<PodRecord>[] = [];
  readonly events = new Events();
  readonly controllerLines: ControllerLine[] = [];
  readonly versions = new Map<string, VersionSign>();
  readonly problems: string[] = [];
  /** When each must-gather was collected, by its folder. */
  readonly collections = new Map<string, Span>();
  readonly #texts = new Map<string, string>();
  readonly #values = new Map<string, unknown>();
  #kept = 0;

  readonly share: Share = <T>(value: T): T => {
    if (value === undefined) return value;
    if (typeof value === 'string') {
      let text = this.#texts.get(value);
      if (text === undefined) this.#texts.set((text = Buffer.from(value).toString()), text);
      return text as T;
    }
    const json = JSON.stringify(value);
    if (!this.#values.has(json)) this.#values.set(json, JSON.parse(json));
    return this.#values.get(json) as T;
  };

  /** Counts a record against the limit. */
  keep(file: string): void {
    if (++this.#kept <= MAX_KEPT) return;
    const cause = `the files up to this one have more than the limit of ${MAX_KEPT / 1e6} million writes, objects and Events`;
    throw new InputError(`${file}: ${cause}. Give only the hours around the incident.`);
  }

  sawVersion(
    text: string | undefined,
    of: VersionSign['of'],
    { file, cluster }: Pick<Source, 'file' | 'cluster'>,
  ): void {
    // A program that was built without its version says v0.0.0.
    if (!text || !isVersion(text) || parseVersion(text)[0] === 0) return;
    const kubernetes = parseVersion(text).join('.');
    this.versions.set([of, kubernetes, file, cluster].join('\n'), { kubernetes, of, file, cluster });
  }
}
