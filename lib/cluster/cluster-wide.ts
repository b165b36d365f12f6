import pRetry from 'p-retry';
import { isA } from '../input/kinds.js';
import type { KubeObject } from '../input/objects.js';
import { isDeniedByWebhook } from '../kube/client/api-error.js';
import type { Api } from '../kube/client/api.js';
import { removeObject, restoreObject } from '../kube/undo/restore-object.js';
import { Changes } from '../support/changes.js';
import { sleep } from '../support/clock.js';

/** The cluster-wide names that a scenario creates, and those that it only refers to. */
export interface Names {
  creates: string[];
  uses: string[];
}

/** A script does not say ahead what it will create. Only one at a time may ask as it goes, so none wait for each other. */
const AS_IT_GOES = 'a script';
/** How long an operator has to clean up after an object, before its finalizer is lifted. */
const FINALIZER_MS = 5000;
/** The API server reloads its admission policies once a second, and does not show when it has. */
export const POLICY_RELOAD_MS = 1500;

/** Who has which cluster-wide names on one cluster. */
export class NameLocks {
  readonly #held = new Map<object, Names>();
  readonly #changes = new Changes();

  /** Waits until nobody else creates any of these names or uses one that `holder` creates, and takes all at once. */
  async take(holder: object, { creates, uses }: Names, signal: AbortSignal): Promise<void> {
    const clashes = ([other, theirs]: [object, Names]) =>
      other !== holder &&
      (theirs.creates.some((name) => creates.includes(name) || uses.includes(name)) ||
        theirs.uses.some((name) => creates.includes(name)));
    const isFree = () => ![...this.#held].some(clashes);
    // Several waiters may wake at one release, and only the first of them gets the names.
    while (!isFree()) await this.#changes.until(isFree, signal);
    const had = this.namesOf(holder);
    this.#held.set(holder, { creates: [...had.creates, ...creates], uses: [...had.uses, ...uses] });
  }

  namesOf(holder: object): Names {
    return this.#held.get(holder) ?? { creates: [], uses: [] };
  }

  release(holder: object): void {
    this.#held.delete(holder);
    this.#changes.notify();
  }
}

/** What one attempt has or changes beyond its namespaces and nodes, on a cluster that is the run's own. */
export class ClusterWideObjects {
  /** Of the cluster-wide objects that it created, in that order. */
  readonly paths: string[] = [];
  /** The paths of its custom resources that an operator may act on, in any namespace. */
  readonly operated: string[] = [];
  /** By their paths, the objects of others that it has patched or deleted, as they were before. */
  readonly changed = new Map<string, KubeObject>();
  /** For each name in its steps, the objects of others that had it before the first step, and that have it now. */
  readonly watched: (() => Promise<Record<'before' | 'now', Map<string, KubeObject>>>)[] = [];
  /** Those of `operated` that a webhook did not let go at first. */
  readonly #guarded = new Set<string>();

  constructor(
    private readonly api: Api,
    private readonly locks: NameLocks,
    private readonly untilOperatorsQuiet: () => Promise<void>,
  ) {}

  /** For names that are known before the scenario starts, so that the wait does not count towards its timeout. */
  reserve(names: Names, signal: AbortSignal): Promise<void> {
    return this.locks.take(this, names, signal);
  }

  /** For names that it is about to create or use. */
  async claim({ creates, uses }: Names, signal: AbortSignal): Promise<void> {
    const held = this.locks.namesOf(this);
    const isMine = (name: string) => held.creates.includes(name);
    if (creates.every(isMine) && uses.every((name) => isMine(name) || held.uses.includes(name))) return;
    await this.locks.take(this, { creates: [...creates, AS_IT_GOES], uses }, signal);
  }

  /** Resolves once its admission policies no longer act. Until then, they could refuse the rest of the undo. */
  async liftPolicies(): Promise<void> {
    const bindings = this.paths.filter((path) => path.includes('admissionpolicybindings/'));
    await Promise.all(bindings.map((path) => removeObject(this.api, path)));
    if (bindings.length > 0) await sleep(POLICY_RELOAD_MS);
  }

  /** Whether anything of the attempt is outside its namespaces and nodes, or in an operator's hands. */
  get reachesOut(): boolean {
    return this.paths.length + this.operated.length + this.changed.size + this.watched.length > 0;
  }

  /** Takes back what an operator acts on, while the nodes are still there for it to clean up. */
  async withdraw(): Promise<void> {
    const withdrawOne = (path: string) =>
      removeObject(this.api, path, FINALIZER_MS).catch((error: unknown) => {
        if (!isDeniedByWebhook(error)) throw error;
        this.#guarded.add(path);
      });
    await Promise.all(this.operated.map(withdrawOne));
    await this.#restore(this.changed);
  }

  /** Resolves when all are gone and the rest of the undo is over, and only then frees their names. */
  async remove(rest?: Promise<unknown>): Promise<void> {
    try {
      const free = this.paths.filter((path) => !this.#guarded.has(path));
      await Promise.all(free.map((path) => removeObject(this.api, path)));
      await rest;
      await Promise.all([...this.#guarded].map((path) => this.#removeGuarded(path)));
      if (this.operated.length + this.changed.size + this.watched.length > 0) await this.#restoreWatched();
    } finally {
      await rest;
      this.locks.release(this);
    }
  }

  /** An operator may keep its resource while it is at work on a node or a pod. Those are gone now. */
  #removeGuarded(path: string): Promise<void> {
    return pRetry(() => removeObject(this.api, path, FINALIZER_MS), {
      retries: Infinity,
      minTimeout: 100,
      maxTimeout: 500,
      maxRetryTime: FINALIZER_MS,
      shouldRetry: ({ error }) => isDeniedByWebhook(error),
    });
  }

  /** What an operator has left behind would meet the same expectations in the next attempt. */
  async #restoreWatched(): Promise<void> {
    await this.untilOperatorsQuiet();
    for (const compare of this.watched) {
      const { before, now } = await compare();
      for (const path of now.keys())
        if (!before.has(path) && !this.changed.has(path)) await removeObject(this.api, path, FINALIZER_MS);
      const hasNoController = ({ metadata }: KubeObject) => !metadata?.ownerReferences?.some((one) => one.controller);
      await this.#restore(
        new Map([...before].filter(([path, one]) => !this.changed.has(path) && hasNoController(one))),
      );
    }
    // The attempt may have had an object of its own in the place of one that it deleted. A node has been given back.
    await this.#restore(new Map([...this.changed].filter(([, object]) => !isA(object, 'Node'))));
  }

  async #restore(objects: ReadonlyMap<string, KubeObject>): Promise<void> {
    for (const [path, object] of [...objects].reverse()) await restoreObject(this.api, path, object, FINALIZER_MS);
  }
}
