import type { Node, Pod } from '../objects.js';
import type { Recorder } from './recorder.js';
import type { Recording } from './recording.js';

/**
 * What a fresh read found and a watch has yet to show. A watch shows every version of an object, so one that is in
 * working order soon shows each that was read, even if the object has changed again since.
 */
export class Comparison<T extends Node | Pod> {
  readonly #shown: Set<string>;
  readonly #awaited = new Set<string>();

  constructor(
    private readonly recorded: readonly [key: string, version: string][],
    private readonly keyOf: (object: T) => string,
  ) {
    this.#shown = new Set(recorded.map((pair) => pair.join(' ')));
  }

  get agrees(): boolean {
    return this.#awaited.size === 0;
  }

  /** The watch has shown this. Answers whether it was awaited. */
  saw(object: T, gone: boolean): boolean {
    const change = this.#changeOf(object, gone);
    this.#shown.add(change);
    return this.#awaited.delete(change);
  }

  /** The server has made this change. */
  expect(object: T, gone: boolean): void {
    this.#await(this.#changeOf(object, gone));
  }

  /** These are all that there are. */
  expectOnly(objects: readonly T[]): void {
    const keys = new Set(objects.map(this.keyOf));
    for (const object of objects) this.expect(object, false);
    for (const [key] of this.recorded) if (!keys.has(key)) this.#await(`${key} gone`);
  }

  #await(change: string): void {
    if (!this.#shown.has(change)) this.#awaited.add(change);
  }

  #changeOf(object: T, gone: boolean): string {
    return `${this.keyOf(object)} ${gone ? 'gone' : object.metadata.resourceVersion}`;
  }
}

export interface FreshRead<T extends Node | Pod> {
  read: () => Promise<T[]>;
  /** Gives the watch its time. The recording's `changes` are notified when the two agree. */
  wait: (comparison: Comparison<T>) => Promise<void>;
}

type Source = Pick<Recorder, 'listeners' | 'nodes'>;

/** Compares a recording's pods with a fresh read, and answers with what was read. */
export function comparePods({ listeners }: Source, recording: Recording, fresh: FreshRead<Pod>): Promise<Pod[]> {
  const comparison = new Comparison<Pod>(recording.podVersions(), ({ metadata }) => metadata.uid);
  return compare(comparison, listeners.pods, recording, fresh);
}

/** The same for the nodes of these names, or for all. */
export function compareNodes(
  { listeners, nodes }: Source,
  recording: Recording,
  { names = [...nodes.keys()], ...fresh }: FreshRead<Node> & { names?: readonly string[] },
): Promise<Node[]> {
  const recorded = names.flatMap((name): [string, string][] => {
    const seen = nodes.get(name);
    return seen ? [[name, seen.resourceVersion]] : [];
  });
  return compare(new Comparison<Node>(recorded, ({ metadata }) => metadata.name), listeners.nodes, recording, fresh);
}

async function compare<T extends Node | Pod>(
  comparison: Comparison<T>,
  listeners: Set<(object: T, gone: boolean) => void>,
  recording: Recording,
  { read, wait }: FreshRead<T>,
): Promise<T[]> {
  const listener = (object: T, gone: boolean) => {
    if (comparison.saw(object, gone) && comparison.agrees) recording.changes.notify();
  };
  listeners.add(listener);
  try {
    const objects = await read();
    comparison.expectOnly(objects);
    await wait(comparison);
    return objects;
  } finally {
    listeners.delete(listener);
  }
}
