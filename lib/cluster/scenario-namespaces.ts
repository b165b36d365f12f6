import { createHash } from 'node:crypto';
import pLimit from 'p-limit';
import { ignoring } from '../kube/client/api-error.js';
import type { Api } from '../kube/client/api.js';
import { SCENARIO_LABEL } from '../kube/marks.js';
import { NAMESPACES } from '../kube/objects.js';
import { BorrowedNamespace } from '../kube/undo/borrowed-namespace.js';
import { createNamespace, type Namespace, removeNamespace } from '../kube/undo/namespaces.js';
import { NAMESPACE_NAME } from '../input/kinds.js';
import type { Labels } from '../model/kubernetes/selector.js';
import { now, sleep } from '../support/clock.js';
import { InputError } from '../support/input-error.js';

const AT_ONCE = 16;
const TERMINATION_MS = 120_000;
const LOOK_MS = 100;

/** The name by which scenarios take turns at a namespace. */
export function namespaceLock(name: string): string {
  return `Namespace/${name}`;
}

export function digestOfName(name: string): string {
  return createHash('sha256').update(name).digest('hex').slice(0, 10);
}

interface Parts {
  api: Api;
  run: string;
  /** The labels of each namespace that is created. */
  labels: Labels;
  /** Whether this name of a manifest is its name in the cluster too. If not, it gets a name of the run's. */
  keepsName: (written: string) => boolean;
  /** Whether an object is the cluster's own, or the setup's. */
  isBackground: (object: object) => boolean;
}

/** The namespaces of one attempt: its own, and one for each that its manifests name. */
export class ScenarioNamespaces {
  /** Those that it created besides its own. A request that got no answer may have created one. */
  readonly created = new Set<string>();
  /** Those that were there already, and that stay. */
  readonly #borrowed = new Map<string, BorrowedNamespace>();
  readonly #opening = new Map<string, Promise<void>>();
  readonly #inTurn = pLimit(AT_ONCE);

  constructor(
    readonly own: string,
    private readonly parts: Parts,
  ) {}

  /** The namespace in the cluster for a name in a manifest. */
  nameOf(written?: string): string {
    if (!written || written === 'default' || written === this.own) return this.own;
    // A manifest from a tutorial may have a placeholder, such as <namespace>.
    if (!NAMESPACE_NAME.test(written)) return `${this.own}-${digestOfName(written)}`;
    if (this.parts.keepsName(written)) return written;
    const name = `${this.own}-${written}`;
    return NAMESPACE_NAME.test(name) ? name : `${this.own}-${digestOfName(written)}`;
  }

  /** Creates it, or borrows it if the cluster has it. The attempt must have its turn at a name that is kept. */
  open(name: string, signal: AbortSignal): Promise<void> {
    const opening = this.#opening.get(name) ?? this.#inTurn(() => this.#open(name, signal));
    this.#opening.set(name, opening);
    return opening;
  }

  /** Nothing, unless the namespace was there before the attempt. */
  borrowed(name: string): BorrowedNamespace | undefined {
    return this.#borrowed.get(name);
  }

  /** For a namespace that is not the attempt's to delete, such as an operator's. */
  borrow(name: string): BorrowedNamespace {
    const borrowed = this.#borrowed.get(name) ?? new BorrowedNamespace(this.parts.api, name, this.parts.isBackground);
    this.#borrowed.set(name, borrowed);
    return borrowed;
  }

  async label(name: string, labels: Labels, signal: AbortSignal): Promise<void> {
    await (this.#borrowed.get(name)?.label(labels, signal) ??
      this.parts.api.patch(`${NAMESPACES}/${name}`, { metadata: { labels } }, { signal }));
  }

  /** All but its own. `nodesReleased` resolves when no pod can be put on the attempt's nodes any more. */
  undo(nodesReleased: Promise<unknown>): Promise<void>[] {
    return [
      ...[...this.created].map((name) => this.#inTurn(() => removeNamespace(this.parts.api, name))),
      ...[...this.#borrowed.values()].map((borrowed) => borrowed.giveBack(nodesReleased)),
    ];
  }

  async #open(name: string, signal: AbortSignal): Promise<void> {
    const { api, run, labels } = this.parts;
    const mark = { [SCENARIO_LABEL]: this.own };
    if (!name.startsWith(this.own) && (await this.#isThere(name, signal))) return this.borrow(name).begin(mark, signal);
    if (name !== this.own) this.created.add(name);
    await createNamespace(api, name, run, { ...labels, ...mark }, signal);
  }

  /** The attempt before this one has deleted its namespace, and Kubernetes takes five seconds or more over that. */
  async #isThere(name: string, signal: AbortSignal): Promise<boolean> {
    for (const deadline = now() + TERMINATION_MS; now() < deadline;) {
      const found = await this.parts.api.get<Namespace>(`${NAMESPACES}/${name}`, { signal }).catch(ignoring(404));
      if (!found?.metadata.deletionTimestamp) return !!found;
      await sleep(LOOK_MS, signal);
    }
    throw new InputError(
      `The namespace ${name} of an earlier scenario is still Terminating after ${TERMINATION_MS / 1000} s. A finalizer of an object in it may hold it.`,
    );
  }
}
