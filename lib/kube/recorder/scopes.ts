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
  /** Is told of a pod in a namespace that no recording has, and may add that namespace. */
  readonly onStranger = new Map<Recording, (namespace: string) => void>();
  readonly #byNode = new Map<string | undefined, Recording>();

  /** What it returns takes the recording out again. */
  add(recording: Recording, scope: Scope): () => void {
    this.all.set(recording, scope);
    for (const key of scope.namespaces ?? [undefined]) this.#byNamespace.set(key, recording);
    for (const key of scope.nodes ?? [undefined]) this.#byNode.set(key, recording);
    return () => {
      this.all.delete(recording);
      this.onStranger.delete(recording);
      for (const [key, shown] of this.#byNamespace) if (shown === recording) this.#byNamespace.delete(key);
      for (const [key, shown] of this.#byNode) if (shown === recording) this.#byNode.delete(key);
    };
  }

  addNamespace(recording: Recording, namespace: string): void {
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

  ofNamespace(namespace?: string): Recording | undefined {
    return this.#byNamespace.get(namespace) ?? this.#byNamespace.get(undefined);
  }

  ofNode(name: string): Recording | undefined {
    return this.#byNode.get(name) ?? this.#byNode.get(undefined);
  }
}
