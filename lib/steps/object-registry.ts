import { InputError } from '../support/input-error.js';
import { didYouMean } from '../support/suggest.js';

export interface KindAndName {
  kind: string;
  name: string;
  /** As the manifests spell it. None is `default`. */
  namespace?: string;
}

/** What the steps have created, found as a step names it: `web`, or `Deployment/web`. */
export class ObjectRegistry<T extends KindAndName> {
  /** The namespace that the step at hand names. Names are looked up only there. */
  namespace?: string;
  readonly #objects = new Map<string, T>();
  readonly #byName = new Map<string, Set<string>>();

  /** `hasPods` tells a pod or a workload from, say, the Service of the same name. */
  constructor(
    private readonly hasPods: (object: T) => boolean,
    /** Turns a name as a step writes it into the object's own. */
    private readonly spell = (name: string) => name,
  ) {}

  get all(): T[] {
    return [...this.#objects.values()];
  }

  /** The pods and the workloads that the step at hand may mean. */
  get withPods(): T[] {
    return this.all.filter((object) => this.hasPods(object) && this.#isInScope(object));
  }

  /** Looks names up in another namespace than that of the step at hand. */
  within<Result>(namespace: string | undefined, look: () => Result): Result {
    const former = this.namespace;
    this.namespace = namespace;
    try {
      return look();
    } finally {
      this.namespace = former;
    }
  }

  /** It takes the place of any earlier object of the same namespace, kind and name. */
  add(object: T): void {
    const key = keyOf(object);
    this.#objects.set(key, object);
    for (const name of [object.name, `${object.kind}/${object.name}`.toLowerCase()])
      this.#byName.set(name, (this.#byName.get(name) ?? new Set<string>()).add(key));
  }

  get(object: KindAndName): T | undefined {
    return this.#objects.get(keyOf(object));
  }

  /** All that a name could mean. */
  named(written: string): T[] {
    const name = this.spell(written);
    const keys = this.#byName.get(name.includes('/') ? name.toLowerCase() : name) ?? [];
    return [...keys].flatMap((key) => this.#objects.get(key) ?? []).filter((object) => this.#isInScope(object));
  }

  /** With no name, the only pod or workload. */
  find(name?: string): T {
    return name === undefined ? this.#findOnly() : this.#findNamed(name);
  }

  /** The StatefulSet that has a pod of this name, such as `db-0`, unless a step created an object of that name. */
  findMember(name = ''): T | undefined {
    const set = /^(.+)-\d+$/.exec(name)?.[1];
    const sets = set && this.named(name).length === 0 ? this.named(`StatefulSet/${set}`) : [];
    refuseSeveralNamespaces(name, sets);
    return sets[0];
  }

  #isInScope(object: T): boolean {
    return this.namespace === undefined || namespaceOf(object) === this.namespace;
  }

  get #where(): string {
    return this.namespace === undefined ? '' : ` in the namespace ${this.namespace}`;
  }

  #findOnly(): T {
    const found = this.withPods;
    if (!found[0]) throw new InputError(`no step has created a pod${this.#where} yet. Move this one down.`);
    if (found.length === 1) return found[0];
    if (someNames(found).length === 1) refuseSeveralNamespaces(found[0].name, found);
    throw new InputError(`there are several pods. Say which, with "pod: ${someNames(found).join('" or "pod: ')}".`);
  }

  #findNamed(name: string): T {
    const named = this.named(name);
    const found = named.length === 1 ? named : named.filter(this.hasPods);
    if (found[0] && found.length === 1) return found[0];
    refuseSeveralNamespaces(name, found.length > 0 ? found : named);
    if (named.length > 1)
      throw new InputError(
        `several objects have this name. Write ${named.map(({ kind }) => `${kind}/${name}`).join(' or ')}.`,
      );
    const { all } = this;
    const set = this.findMember(name);
    if (set) throw new InputError(`this step cannot name one pod of a StatefulSet. Name ${set.name} itself.`);
    const elsewhere = this.within(undefined, () => this.named(name));
    const fix =
      (elsewhere.length > 0 && ` Write ${choicesOf(elsewhere)}.`) ||
      didYouMean(name, [...new Set(all.map((object) => object.name))]) ||
      (all.length > 0 ? ` They created ${someNames(all).join(', ')}.` : ' Create it first.');
    throw new InputError(`no earlier step created ${JSON.stringify(name.slice(0, 80))}${this.#where}.${fix}`);
  }
}

function someNames(objects: KindAndName[]): string[] {
  return [...new Set(objects.map(({ name }) => name))].slice(0, 10);
}

function refuseSeveralNamespaces(name: string, objects: readonly KindAndName[]): void {
  if (new Set(objects.map(namespaceOf)).size > 1)
    throw new InputError(`${name} is in several namespaces. Say which, with ${choicesOf(objects)}.`);
}

function choicesOf(objects: readonly KindAndName[]): string {
  const choices = [...new Set(objects.map(namespaceOf))].slice(0, 10);
  return choices.map((namespace) => `"namespace: ${namespace}"`).join(' or ');
}

function namespaceOf({ namespace }: KindAndName): string {
  return namespace?.length ? namespace : 'default';
}

function keyOf(object: KindAndName): string {
  return `${namespaceOf(object)}/${object.kind}/${object.name}`.toLowerCase();
}
