import type { NodeLife } from '../../model/history/lives.js';
import type { NodePool } from '../../script/node-pools.js';
import type { Target } from './targets.js';

/** Which node each number of a step file stands for. A number can stand for any free node of its pool. It never changes. */
export class Numbering {
  private constructor(
    /** In the order in which they were reserved, which goes through the pools as the numbers do. */
    private readonly nodes: readonly NodeLife[],
    private readonly poolAt: readonly number[],
    private readonly bound: ReadonlyMap<number, NodeLife>,
  ) {}

  static of(nodes: readonly NodeLife[], pools: readonly NodePool[]): Numbering {
    const poolAt = pools.flatMap(({ count = 1 }, pool) => Array<number>(count).fill(pool));
    return new Numbering(nodes, poolAt, new Map());
  }

  get numbers(): number[] {
    return this.nodes.map((_, index) => index + 1);
  }

  has(number: number): boolean {
    return this.bound.has(number);
  }

  /** Of numbers that are bound. */
  nodesOf(numbers: readonly number[]): NodeLife[] {
    return numbers.flatMap((number) => this.bound.get(number) ?? []);
  }

  /** The nodes that a number may still get, with the one of its own place first. */
  freeFor(number: number): NodeLife[] {
    const taken = new Set(this.bound.values());
    const places = [number - 1, ...this.nodes.keys()].filter((place) => this.poolAt[place] === this.poolAt[number - 1]);
    return [...new Set(places.flatMap((place) => this.nodes[place] ?? []))].filter((node) => !taken.has(node));
  }

  with(number: number, node: NodeLife | undefined): Numbering {
    if (!node || this.has(number)) return this;
    return new Numbering(this.nodes, this.poolAt, new Map(this.bound).set(number, node));
  }

  /** A new node has the next number, and no other node can stand for it. */
  withAdded(node: NodeLife): Numbering {
    const number = this.nodes.length + 1;
    return new Numbering([...this.nodes, node], this.poolAt, new Map(this.bound).set(number, node));
  }

  /** Binds these numbers so that they meet as many of the targets as they can. `others` decide between equal nodes. */
  aimedAt(numbers: readonly number[], targets: readonly Target[], others: readonly Target[] = []): Numbering {
    const open = numbers.filter((number) => !this.has(number));
    if (open.length === 0) return this;
    const podsOn = (some: readonly Target[]) =>
      new Map(this.nodes.map((node) => [node, some.reduce((sum, target) => sum + target.countOn([node]), 0)]));
    const tieBreakers = [podsOn(targets), podsOn(others)];
    const bestFor = (target?: Target) => {
      const scoresOf = (node: NodeLife) => [
        target?.countOn([node]) ?? 0,
        ...tieBreakers.map((one) => one.get(node) ?? 0),
      ];
      return open.reduce<Numbering>((draft, number) => draft.with(number, best(draft.freeFor(number), scoresOf)), this);
    };
    const hasChoice = open.length + this.bound.size < this.nodes.length;
    const drafts = [bestFor(), ...(hasChoice ? targets.map(bestFor) : [])];
    const distinct = new Map(
      drafts.map((draft) => [
        draft
          .nodesOf(numbers)
          .map(({ name }) => name)
          .sort()
          .join(),
        draft,
      ]),
    );
    const metBy = (draft: Numbering) => {
      const nodes = draft.nodesOf(numbers);
      return [targets.filter((target) => target.countOn(nodes) > 0 && !target.isMissedOn(nodes)).length];
    };
    return best([...distinct.values()], metBy) ?? this;
  }
}

/** The first of those with the highest scores. A later score counts only where the earlier ones are equal. */
export function best<T>(items: readonly T[], scoresOf: (item: T) => number[]): T | undefined {
  let top: { item: T; scores: number[] } | undefined;
  for (const item of items) {
    const scores = scoresOf(item);
    const lead = scores
      .map((score, index) => score - (top?.scores[index] ?? -1))
      .find((difference) => difference !== 0);
    if (!top || (lead ?? 0) > 0) top = { item, scores };
  }
  return top?.item;
}
