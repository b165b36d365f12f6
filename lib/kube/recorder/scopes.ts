import type { Recording } from './recording.js';

/** What one recording is to be shown. Leaving a field out means all. */
export interface Scope {
  namespaces?: readonly string[];
  nodes?: readonly string[];
}

/** The recordings that are under way, and what each is shown. */
export class Scopes {
  readonly all = new Map<Recording, Scope>();
  readonly #byNamespace = new Map<string | undefined, Recording>();
  /** Each is told of an operator's namespace that no recording has, and may add it. */
  readonly onOtherNamespace = new Map<Recording, (namespace: string) => void>();
  /** The namespaces that go with their scenario. What an operator made there is seen until they have gone. */
  readonly #temporary = new Set<string>();
  readonly #byNode = new Map<string | undefined, Recording>();

  /** What it returns takes the recording out again. */
  add(recording: Recording, scope: Scope): () => void {
    this.all.set(recording, scope);
    for (const key of scope.namespaces ?? [undefined]) this.#byNamespace.set(key, recording);
    for (const key of scope.nodes ?? [undefined]) this.#byNode.set(key, recording);
    return () => {
      this.all.delete(recording);
      this.onOtherNamespace.delete(recording);
      for (const [key, shown] of this.#byNamespace) if (shown === recording) this.#byNamespace.delete(key);
      for (const [key, shown] of this.#byNode) if (shown === recording) this.#byNode.delete(key);
    };
  }

  addNamespace(recording: Recording, namespace: string, stays: boolean): void {
    if (!stays) this.#temporary.add(namespace);
    const scope = this.all.get(recording);
    if (!scope?.namespaces) return;
    this.all.set(recording, { ...scope, namespaces: [...scope.namespaces, namespace] });
    this.#byNamespace.set(namespace, recording);
  }

  addNode(recording: Recording, node: string): void {
    const scope = this.all.get(recording);
    if (!scope?.nodes) return;
    this.all.set(recording, { ...scope, nodes: [...scope.nodes, node] });
    this.#byNode.set(node, recording);
  }

  /** Whether it is no scenario's, and was none's. */
  isUnclaimed(namespace: string): boolean {
    return !this.ofNamespace(namespace) && !this.#temporary.has(namespace);
  }

  ofNamespace(namespace?: string): Recording | undefined {
    return this.#byNamespace.get(namespace) ?? this.#byNamespace.get(undefined);
  }

  ofNode(name: string): Recording | undefined {
    return this.#byNode.get(name) ?? this.#byNode.get(undefined);
  }
}
