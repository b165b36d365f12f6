import { InputError } from '../../support/input-error.js';
import { didYouMean } from '../../support/suggest.js';

export interface Member {
  kind: string;
  name: string;
}

/** What the steps have created, found as a step names it: `web`, or `Deployment/web`. */
export class ObjectRegistry<T extends Member> {
  readonly #members = new Map<string, T>();

  /** `hasPods` tells a pod or a workload from, say, the Service of the same name. */
  constructor(private readonly hasPods: (member: T) => boolean) {}

  get all(): T[] {
    return [...this.#members.values()];
  }

  /** It takes the place of any namesake. */
  add(member: T): void {
    this.#members.set(keyOf(member), member);
  }

  namesakeOf(member: Member): T | undefined {
    return this.#members.get(keyOf(member));
  }

  /** With no name, the only pod or workload. */
  find(name?: string): T {
    const { all } = this;
    const named = all.filter(
      (member) => name === undefined || name === member.name || name.toLowerCase() === keyOf(member),
    );
    const found = named.length === 1 && name !== undefined ? named : named.filter(this.hasPods);
    if (found[0] && found.length === 1) return found[0];

    if (name === undefined && found.length === 0)
      throw new InputError('no step has created a pod yet. Move this one down.');
    const names = (members: T[]) => members.slice(0, 10).map((member) => member.name);
    if (name === undefined)
      throw new InputError(`there are several pods. Say which, with "pod: ${names(found).join('" or "pod: ')}".`);
    if (named.length > 1)
      throw new InputError(
        `several objects have this name. Write ${named.map(({ kind }) => `${kind}/${name}`).join(' or ')}.`,
      );
    const fix =
      didYouMean(
        name,
        all.map((member) => member.name),
      ) || (all.length > 0 ? ` They created ${names(all).join(', ')}.` : ' Create it first.');
    throw new InputError(`no earlier step created ${JSON.stringify(name.slice(0, 80))}.${fix}`);
  }
}

function keyOf({ kind, name }: Member): string {
  return `${kind}/${name}`.toLowerCase();
}
