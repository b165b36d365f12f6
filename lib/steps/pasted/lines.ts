import { isObject, type JsonObject, valueAt } from '../../input/json.js';
import { InputError } from '../../support/input-error.js';
import { didYouMean } from '../../support/suggest.js';
import type { Head } from '../head.js';
import { quote } from '../../input/parse-fields.js';
import { at } from '../../input/field-error.js';
import { COMMANDS, type Reading } from './commands.js';
import { Flags, indexOfCommand } from './flags.js';
import type { KubectlOptions } from './kubectl-options.js';
import { NodeNames } from './node-names.js';
import { wordsOf } from './words.js';

/** How a line begins that was pasted from a terminal or a bug report. */
export const PASTED_LINE = /^([$%>]\s+)?(kubectl|oc|sleep)\s/;

/** Turns the kubectl and oc lines of one file into steps. */
export class PastedLines {
  readonly #readings: (Reading | undefined)[];
  readonly #names: NodeNames;
  /** The first value of each flag that chooses a cluster. */
  readonly #cluster = new Map<string, string>();

  /** `steps` are all those of the file, as they were written. `nodeFields` are those in which a step names nodes. */
  constructor(head: Head, steps: readonly unknown[], nodeFields: readonly string[]) {
    this.#readings = steps.map((step, index) =>
      typeof step === 'string' && PASTED_LINE.test(step)
        ? at(['steps', index], () => this.#read(step, withAddedNodes(head, steps.slice(0, index))))
        : undefined,
    );
    const names = this.#readings.flatMap((reading) => namesIn(reading) ?? []);
    this.#names = new NodeNames(names, steps, withAddedNodes(head, steps), nodeFields);
  }

  get remarks(): string[] {
    return this.#names.remarks;
  }

  /** Nothing, if the step at this index is not a pasted line. */
  stepAt(index: number): { fields: JsonObject; kubectl?: KubectlOptions } | undefined {
    const reading = this.#readings[index];
    if (!reading) return undefined;
    const { step, nodes, kubectl } = reading;
    const numbers = namesIn(reading)?.map((name) => this.#names.numberOf(name));
    return { fields: { ...step, ...(nodes && { [nodes.field]: numbers ?? nodes.choice }) }, kubectl };
  }

  #read(line: string, head: Head): Reading {
    const [program = '', ...words] = wordsOf(line);
    if (program === 'sleep') return readSleep(words);
    const takeCommand = () => words.splice(indexOfCommand(words), 1).join();
    const first = takeCommand();
    const name = program === 'oc' && first === 'adm' ? takeCommand() : first;
    const command = COMMANDS.get(name);
    if (!command) {
      const known = [...COMMANDS.keys()];
      const fix = didYouMean(name, known) || ` These are read: ${known.join(', ')}. To check something, use "expect".`;
      throw new InputError(`${quote(`${program} ${name}`)} is not a step.${fix}`);
    }
    const flags = new Flags(words, name, command.flags);
    this.#refuseSecondCluster(flags);
    return command.read(flags, head);
  }

  #refuseSecondCluster(flags: Flags): void {
    for (const flag of ['context', 'kubeconfig']) {
      const value = flags.last(flag);
      if (value === undefined) continue;
      if (value !== (this.#cluster.get(flag) ?? value))
        throw new InputError(
          `an earlier line has another --${flag}, and a scenario has one cluster. Keep the lines of one.`,
        );
      this.#cluster.set(flag, value);
    }
  }
}

/** The file's nodes after these steps, which have not been checked yet. */
function withAddedNodes(head: Head, steps: readonly unknown[]): Head {
  const added = steps.map((step) => valueAt(step, ['addNode'])).filter(isObject);
  if (added.length === 0) return head;
  const pools = added.map(({ labels }) => ({ labels: isObject(labels) ? (labels as Record<string, string>) : {} }));
  const first = head.pools ?? [{ count: head.nodes }];
  return { ...head, nodes: head.nodes && head.nodes + added.length, pools: [...first, ...pools] };
}

function namesIn(reading?: Reading): string[] | undefined {
  const choice = reading?.nodes?.choice;
  return typeof choice === 'object' && 'names' in choice ? choice.names : undefined;
}

function readSleep(times: string[]): Reading {
  if (times.length === 0 || !times.every((time) => /^[\d.]/.test(time)))
    throw new InputError('sleep takes only a time. Write "sleep 60".');
  return { step: { wait: times.map((time) => time.replace(/^[\d.]+$/, '$&s')).join(' ') } };
}
