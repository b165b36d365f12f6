import type { JsonObject } from '../../../input/json.js';
import { checkMatching } from '../../../input/matching.js';
import type { KubeObject } from '../../../input/objects.js';
import { explainUnknownKind, type NamedKind } from '../../../kube/client/discovery.js';
import type { ObjectEntry } from '../../../model/history/object-entries.js';
import { now, sleep } from '../../../support/clock.js';
import { InputError } from '../../../support/input-error.js';
import { timeToConverge } from '../../runtime/conclude.js';
import { outsideScenario } from '../../runtime/named-objects.js';
import { trackMethods } from '../../runtime/pending-verbs.js';
import type { Moment, ScenarioRuntime } from '../../runtime/runtime.js';
import { onlyNamespace } from '../pod-group.js';
import { deleteObject, patchObject, type PatchOptions, type Target } from './changes.js';

const LOOK_MS = 250;
const WATCH_LAG_MS = 30_000;

/** Reads `configmap/settings`, with any of kubectl's names for the kind. */
export function parseObjectName(text: string): { word: string; name: string } {
  const [, word, name] = /^([a-z][a-z0-9.-]*)\/([^\s/%]{1,253})$/i.exec(text) ?? [];
  if (word && name && !/^\.\.?$/.test(name)) return { word, name };
  throw new InputError(
    `${JSON.stringify(text.slice(0, 80))} names no object. Write its kind and its name, such as configmap/settings.`,
  );
}

/** Whichever object has this kind and name: now or later, and whoever makes it. */
export class TestObject {
  static {
    trackMethods('object', this);
  }

  /** Such as `ConfigMap`. */
  readonly kind: string;

  /** @internal `namespaces` are those that it may be in, the likeliest first. Without them, it is the one that has it. */
  constructor(
    /** @internal */ readonly runtime: ScenarioRuntime,
    /** @internal */ readonly type: NamedKind,
    /** Its name. */ readonly name: string,
    /** @internal */ readonly namespaces?: readonly string[],
  ) {
    this.kind = type.kind;
  }

  /** @internal `written` is a namespace as the manifests spell it. An operator may have yet to define the kind. */
  static async named(runtime: ScenarioRuntime, text: string, written?: string, waits = true): Promise<TestObject> {
    const { objects, confinement, timeline } = runtime;
    const { word, name } = parseObjectName(text);
    const deadline = waits && runtime.hasOperatorPods ? timeToConverge(runtime) : () => 0;
    let type;
    while (!(type = await objects.kindNamed(word, name))) {
      if (runtime.now() >= deadline()) throw new InputError(await explainUnknownKind(runtime.api, word));
      await sleep(LOOK_MS, runtime.signal);
    }
    const asNamespace = type.kind === 'Namespace' && !type.group ? confinement.namespaceFor(name) : name;
    if (!type.namespaced || written === undefined)
      return new TestObject(runtime, type, timeline.namespaces.has(asNamespace) ? asNamespace : name);
    const namespace = confinement.namespaceFor(written);
    const isOwn = timeline.namespaces.has(namespace);
    if (objects.isShared && !isOwn) throw outsideScenario(`The namespace ${written}`);
    // A setup's objects are in the cluster's own "default".
    const others = written === 'default' || !isOwn ? [written] : [];
    return new TestObject(runtime, type, name, [...(isOwn ? [namespace] : []), ...others]);
  }

  /** @internal For people: `ConfigMap settings`. */
  get title(): string {
    return `${this.kind} ${this.name}`;
  }

  /** @internal All that the history shows of it, in order. */
  get versions(): ObjectEntry[] {
    const { runtime, type, name, namespaces } = this;
    const all = runtime.timeline.objects.named(type, name).flat();
    const having = [...new Set(all.flatMap(({ namespace }) => namespace ?? []))];
    const likeliest = (namespaces ?? [runtime.namespace]).find((one) => having.includes(one));
    const meant = likeliest ?? (namespaces ? undefined : onlyNamespace(runtime, this.title, having));
    return all.filter(({ namespace }) => namespace === meant).sort((a, b) => a.at - b.at);
  }

  /** @internal What it was at a time. Nothing, if there was none. */
  at(time = Infinity): ObjectEntry | undefined {
    const past = this.versions.filter(({ at }) => at <= time);
    return past.findLast(({ uid }) => !past.some((one) => one.uid === uid && one.gone));
  }

  /** @internal Has the history follow it and these fields. Answers with their id there, and since when they are in it. */
  async follow(matching?: JsonObject): Promise<{ id: string; from: number }> {
    const { runtime, type, name } = this;
    if (matching !== undefined) checkMatching(matching);
    const watches = await runtime.objects.watches(type, name);
    return runtime.recording.ask(
      { ...type, name, matching },
      watches.flatMap(({ live }) => live),
    );
  }

  /** The object as the server has it now. */
  async read<T = KubeObject>(): Promise<T> {
    return this.runtime.api.get((await this.#found()).path, { signal: this.runtime.signal });
  }

  /** Changes it by a JSON merge patch, and waits until its operator has acted on that. */
  async patch(patch: object, options: PatchOptions = {}): Promise<Moment> {
    return patchObject(await this.#found(), patch, options);
  }

  /** Deletes it with its dependents. It does not wait for its finalizers. */
  async delete(): Promise<Moment> {
    return deleteObject(await this.#found());
  }

  /** An operator may have yet to make it. */
  async #found(): Promise<Target> {
    const { runtime, type, name } = this;
    await confirm(this);
    await runtime.until(() => !!this.at(), timeToConverge(runtime));
    const found = this.at();
    const where =
      this.namespaces && ` in the namespace ${runtime.timeline.namespaces.written(this.namespaces[0] ?? '')}`;
    if (!found)
      throw new InputError(
        `there is no ${this.title}${where ?? ''}. Check its name. If an operator needs more time to make it, expect first that it exists.`,
      );
    const { namespace } = found;
    const object = { apiVersion: type.apiVersion, kind: type.kind, metadata: { name, namespace } };
    return { runtime, path: type.pathOf(name, namespace), object };
  }
}

/**
 * @internal A watch can go dead without closing, so it must show all that a fresh read finds. This is no method, because it is also
 * needed after the script has returned.
 */
export async function confirm({ runtime, type, name }: TestObject, since = now(), signal = runtime.signal) {
  for (const watch of await runtime.objects.watches(type, name)) {
    const fresh = await watch.read(signal);
    if (!(await runtime.until(() => watch.hasShown(fresh), runtime.allow(WATCH_LAG_MS), signal)))
      throw runtime.recording.doubt('gap', since, watch.gap);
  }
}

/** @internal Whether the server has it now. */
export async function isThere(object: TestObject): Promise<boolean> {
  await confirm(object);
  return !!object.at();
}
