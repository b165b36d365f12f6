import type { IncomingMessage, ServerResponse } from 'node:http';
import { createInterface } from 'node:readline';
import { Changes } from '../../support/changes.js';

export type Resource = 'pods' | 'nodes';

export interface Subject {
  resource: Resource;
  namespace?: string;
  name?: string;
}

interface Hold {
  covers: (subject: Subject) => boolean;
  onHeld: () => void;
  /** A set, because a watch that is cut and resumed may send a held event again. */
  lines: Set<string>;
}

/** The controller's watches of one resource, event by event. */
export class HeldWatches {
  /** How many have been opened so far. */
  opened = 0;
  readonly changes = new Changes();
  readonly #streams = new Set<ServerResponse>();
  readonly #holds = new Set<Hold>();
  /** Released while no watch was open to take them. */
  #undelivered: string[] = [];

  constructor(private readonly resource: Resource) {}

  carry(upstream: IncomingMessage, stream: ServerResponse): void {
    this.#streams.add(stream);
    stream.flushHeaders();
    stream.on('close', () => this.#streams.delete(stream));
    this.#deliver(this.#undelivered.splice(0));
    createInterface({ input: upstream })
      .on('line', (line) => this.#holdBack(line) || stream.write(`${line}\n`))
      .on('error', () => stream.destroy())
      .on('close', () => stream.end());
    this.opened += 1;
    this.changes.notify();
  }

  /** The controller is listing afresh, so it will learn all that the held events would have told it. */
  forget(): void {
    this.#undelivered = [];
    for (const hold of this.#holds) hold.lines.clear();
  }

  /** Keeps back the events about some objects, in order, until what it returns is called. */
  hold(covers: Hold['covers'], onHeld: () => void): () => void {
    const hold = { covers, onHeld, lines: new Set<string>() };
    this.#holds.add(hold);
    return () => {
      if (this.#holds.delete(hold)) this.#deliver([...hold.lines].filter((line) => !this.#holdBack(line)));
    };
  }

  /** Answers whether there was a watch to cut. */
  cut(): boolean {
    const streams = [...this.#streams];
    this.#streams.clear();
    for (const stream of streams) stream.destroy();
    return streams.length > 0;
  }

  #deliver(lines: string[]): void {
    if (this.#streams.size === 0) this.#undelivered.push(...lines);
    for (const stream of this.#streams) for (const line of lines) stream.write(`${line}\n`);
  }

  #holdBack(line: string): boolean {
    if (this.#holds.size === 0 || !line.endsWith('}')) return false;
    let metadata: { name?: string; namespace?: string } | undefined;
    try {
      metadata = (JSON.parse(line) as { object?: { metadata?: typeof metadata } }).object?.metadata;
    } catch {
      return false;
    }
    const subject = { resource: this.resource, name: metadata?.name, namespace: metadata?.namespace };
    const hold = [...this.#holds].find(({ covers }) => covers(subject));
    hold?.lines.add(line);
    hold?.onHeld();
    return hold !== undefined;
  }
}
