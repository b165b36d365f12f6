import type { ActionEntry, StartEntry } from './entry.js';

/** A pod, a workload or a budget. */
export interface Namespaced {
  name: string;
  namespace: string;
  /** Its namespace as the manifests spell it, once its scenario has pods or budgets in several. */
  shownNamespace?: string;
}

/** For a message: `web`, or `shop/web` in a scenario that has several namespaces. */
export function shownName({ name, shownNamespace }: Pick<Namespaced, 'name' | 'shownNamespace'>): string {
  return shownNamespace === undefined ? name : `${shownNamespace}/${name}`;
}

/** Whether an action of the scenario wrote to this object. */
export function isAbout(
  action: ActionEntry,
  { kind, name, namespace }: Namespaced & { kind: string },
  { start }: { start: Pick<StartEntry, 'namespace'> },
): boolean {
  if (!('object' in action) || action.object !== `${kind}/${name}`) return false;
  return (('namespace' in action ? action.namespace : undefined) ?? start.namespace ?? namespace) === namespace;
}

/** The namespaces of a scenario. A history of other people's work has none. */
export class NamespaceIndex {
  /** Their names in the cluster. The scenario's own is the first. */
  readonly names: string[] = [];
  readonly #written = new Map<string, string>();
  /** All that it has been shown, for as long as that is in one namespace. */
  #alike?: Namespaced[] = [];

  constructor(own?: string) {
    if (own !== undefined) this.add(own, 'default');
  }

  /** Whether it has pods or budgets in more than one, so that messages name them. */
  get areSeveral(): boolean {
    return !this.#alike;
  }

  add(name: string, written = name): void {
    if (!this.#written.has(name)) this.names.push(name);
    this.#written.set(name, written);
  }

  has(name: string): boolean {
    return this.#written.has(name);
  }

  /** A name in the cluster, as the manifests spell it. */
  written(name: string): string {
    return this.#written.get(name) ?? name;
  }

  /** Gives it a `shownNamespace`, now or when a second namespace comes into use. */
  saw(life: Namespaced): void {
    if (this.names.length === 0) return;
    const alike = this.#alike;
    if (alike && (alike[0] ?? life).namespace === life.namespace) return void alike.push(life);
    this.#alike = undefined;
    for (const one of [...(alike ?? []), life]) one.shownNamespace = this.written(one.namespace);
  }
}
