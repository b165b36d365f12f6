import type { NodeTraits } from '../../cluster/node-supply.js';
import { isObject } from '../../input/json.js';
import { InputError } from '../../support/input-error.js';
import { type NodePool, nodesOf } from '../../script/node-pools.js';
import type { Head } from '../head.js';

const isNumber = (name: string) => /^\d+$/.test(name);

/**
 * Which node each name in the pasted lines of a file stands for. Each new name is the next node. But where the file
 * also has numbers, the names must agree with those: `worker-2` is then node 2, and an unclear name is refused.
 */
export class NodeNames {
  /** Each once, in the order of the file. */
  readonly #names: string[];
  /** The numbers by which the file names nodes. */
  readonly #numbers: number[];
  readonly #nodeCount: number;

  constructor(names: readonly string[], steps: readonly unknown[], head: Head, nodeFields: readonly string[]) {
    const firsts = new Map<string, string>();
    for (const name of names) if (!isNumber(name) && !firsts.has(keyOf(name))) firsts.set(keyOf(name), name);
    this.#names = [...firsts.values()];
    const mappings = steps.filter(isObject);
    const chosen = mappings.flatMap((step) => nodeFields.flatMap((field) => step[field]));
    this.#numbers = [...chosen.filter((one) => typeof one === 'number'), ...names.filter(isNumber).map(Number)];
    // A pod that is put in a later pool is not on node 1 either. That counts if each name says which node it is.
    if (this.#names.every((name) => numberIn(name)))
      this.#numbers.push(...mappings.flatMap(({ node }) => laterPoolAt(node, head.pools)));
    // A node that a step adds is known by its number.
    if (mappings.some(({ addNode }) => addNode)) this.#numbers.push(head.nodes ?? 2);
    this.#nodeCount = head.nodes ?? this.#numbers.reduce((most, number) => Math.max(most, number), 1);
  }

  /** Which node each name stood for, where there were several. */
  get remarks(): string[] {
    const pairs = this.#names.map((name) => `${name} is node ${this.numberOf(name)}`);
    return pairs.length > 1 ? [`In the pasted commands, ${pairs.join(', ')}.`] : [];
  }

  numberOf(name: string): number {
    if (isNumber(name)) return Number(name);
    const place = this.#names.findIndex((other) => keyOf(other) === keyOf(name)) + 1;
    if (this.#numbers.length === 0) return place;
    const refusal = (cause: string) =>
      new InputError(
        `this file also names nodes by number, and it is not clear which of them ${name.slice(0, 80)} is: ${cause}. Write the number in place of the name, as in "kubectl cordon 2".`,
      );
    const own = numberIn(name);
    if (!own && this.#names.length === 1 && this.#numbers.every((number) => number === 1)) return 1;
    const fromZero = this.#names.find((other) => numberIn(other) === 0);
    if (fromZero) throw refusal(`${fromZero} counts from 0, and the numbers count from 1`);
    const number = own ?? (letterIn(name) === place ? place : undefined);
    if (number === undefined) throw refusal('the name does not end in its number');
    if (number > this.#nodeCount && number !== place) throw refusal(`the file has no node ${number}`);
    const rival = this.#names.find((other) => keyOf(other) !== keyOf(name) && numberIn(other) === number);
    if (rival) throw refusal(`${rival} would be node ${number} too`);
    return number;
  }
}

/** The number of the first node of the pool with this label, unless that is the first pool. */
function laterPoolAt(label: unknown, pools: readonly NodePool[] = []): number[] {
  const hasLabel = ({ labels }: NodeTraits) => Object.entries(labels).some((pair) => pair.join('=') === label);
  const index = nodesOf(pools).findIndex(hasLabel);
  return index > 0 ? [index + 1] : [];
}

/** Reports spell one placeholder in several ways: <nodename>, <node-name>, $NODE_NAME. */
function keyOf(name: string): string {
  return /^[<$]/.test(name) ? name.toLowerCase().replace(/[^a-z\d]/g, '') : name;
}

/** The 2 of `worker-2`, `node02`, `<node2>` or `worker-2.example.com`. The end of an address or of a hash is none. */
function numberIn(name: string): number | undefined {
  const [host = ''] = name.split('.');
  const [, digits] = /^(?!\d+$|.*\d-\d+$)(?:.*[^a-z\d])?[a-z]*(\d{1,3})[>}]?$/i.exec(host) ?? [];
  return digits === undefined ? undefined : Number(digits);
}

/** 2 for `node-b`. */
function letterIn(name: string): number | undefined {
  const [, letter] = /[-_ ]([a-z])[>}]?$/i.exec(name) ?? [];
  return letter === undefined ? undefined : parseInt(letter, 36) - 9;
}
