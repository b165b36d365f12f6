import { InputError } from '../support/input-error.js';
import { didYouMean } from '../support/suggest.js';

export interface KindAndName {
  kind: string;
  name: string;
}

/** What the steps have created, found as a step names it: `web`, or `Deployment/web`. */
export class ObjectRegistry<T extends KindAndName> {
  readonly #objects = new Map<string, T>();

  /** `hasPods` tells a pod or a workload from, say, the Service of the same name. */
  constructor(private readonly hasPods: (object: T) => boolean) {}

  get all(): T[] {
    return [...this.#objects.values()];
  }

  /** The pods and the workloads. */
  get withPods(): T[] {
    return this.all.filter(this.hasPods);
  }

  /** It takes the place of any earlier object of the same kind and name. */
  add(object: T): void {
    this.#objects.set(keyOf(object), object);
  }

  get(object: KindAndName): T | undefined {
    return this.#objects.get(keyOf(object));
  }

  /** All that a name could mean. */
  named(name: string): T[] {
    const exact = this.#objects.get(name.toLowerCase());
    return exact ? [exact] : this.all.filter((object) => object.name === name);
  }

  /** With no name, the only pod or workload. */
  find(name?: string): T {
    return name === undefined ? this.#findOnly() : this.#findNamed(name);
  }

  /** The StatefulSet that has a pod of this name, such as `db-0`, unless a step created an object of that name. */
  findMember(name = ''): T | undefined {
    const set = /^(.+)-\d+$/.exec(name)?.[1];
    return set && this.named(name).length === 0 ? this.get({ kind: 'StatefulSet', name: set }) : undefined;
  }

  #findOnly(): T {
    const found = this.withPods;
    if (!found[0]) throw new InputError('no step has created a pod yet. Move this one down.');
    if (found.length === 1) return found[0];
    throw new InputError(`there are several pods. Say which, with "pod: ${someNames(found).join('" or "pod: ')}".`);
  }

  #findNamed(name: string): T {
    const named = this.named(name);
    const found = named.length === 1 ? named : named.filter(this.hasPods);
    if (found[0] && found.length === 1) return found[0];
    if (named.length > 1)
      throw new InputError(
        `several objects have this name. Write ${named.map(({ kind }) => `${kind}/${name}`).join(' or ')}.`,
      );
    const { all } = this;
    const set = this.findMember(name);
    if (set) throw new InputError(`this step cannot name one pod of a StatefulSet. Name ${set.name} itself.`);
    const fix =
      didYouMean(name, [...new Set(all.map((object) => object.name))]) ||
      (all.length > 0 ? ` They created ${someNames(all).join(', ')}.` : ' Create it first.');
    throw new InputError(`no earlier step created ${JSON.stringify(name.slice(0, 80))}.${fix}`);
  }
}

function someNames(objects: KindAndName[]): string[] {
  return objects.slice(0, 10).map(({ name }) => name);
}

function keyOf({ kind, name }: KindAndName): string {
  return `${kind}/${name}`.toLowerCase();
}
