import { isObject, valueAt } from '../../input/json.js';
import { firstFew } from '../../support/first-few.js';
import { InputError } from '../../support/input-error.js';
import { didYouMean } from '../../support/suggest.js';
import type { Head } from '../head.js';
import { quote } from '../../input/parse-fields.js';
import { type FieldError, gathering } from '../../input/field-error.js';
import { COMMANDS } from './commands.js';
import { Flags, indexOfCommand } from './flags.js';
import type { KubectlOptions } from './kubectl-options.js';
import { NodeNames } from './node-names.js';
import { onlyReads } from './only-reads.js';
import type { Reading, Session } from './reading.js';
import { PROMPT, wordsOf } from './words.js';

/** How a line begins that was pasted from a terminal or a bug report. */
export const PASTED_LINE = new RegExp(String.raw`^${PROMPT}(kubectl|oc|sleep)\s`);

/** Turns the kubectl and oc lines of one file into steps. */
export class PastedLines {
  /** One for each line that cannot be read. Such a line stands for no step. */
  readonly errors: FieldError[] = [];
  readonly #session: Session = {};
  readonly #lines: { readings?: Reading[]; namespace?: string }[];
  readonly #names: NodeNames;
  /** The first value of each flag that chooses a cluster. */
  readonly #cluster = new Map<string, string>();
  readonly #ignored: string[] = [];

  /** `steps` are all those of the file, as they were written. `nodeFields` are those in which a step names nodes. */
  constructor(head: Head, steps: readonly unknown[], nodeFields: readonly string[]) {
    this.#lines = steps.map((step, index) => {
      const { namespace } = this.#session;
      if (typeof step !== 'string' || !PASTED_LINE.test(step)) return { namespace };
      const read = () => [this.#read(step, withAddedNodes(head, steps.slice(0, index)))].flat();
      return { namespace, readings: gathering(this.errors, ['steps', index], read) };
    });
    const names = this.#lines.flatMap(({ readings = [] }) => readings.flatMap((one) => namesIn(one) ?? []));
    this.#names = new NodeNames(names, steps, withAddedNodes(head, steps), nodeFields);
  }

  get podSecurity(): Head['podSecurity'] {
    return this.#session.podSecurity;
  }

  get remarks(): string[] {
    const ignored = `These lines only read, so they are left out, and check nothing: ${firstFew(this.#ignored)}. To check something, use "expect".`;
    return [...this.#names.remarks, ...(this.#ignored.length > 0 ? [ignored] : [])];
  }

  /** What is written at this index, as steps. Each creates its objects in the project that a line before has chosen. */
  stepsAt(index: number, written: unknown): { fields: unknown; kubectl?: KubectlOptions }[] {
    const { readings, namespace } = this.#lines[index] ?? {};
    const inProject = (step: unknown) =>
      namespace && isObject(step) && ('create' in step || 'run' in step) ? { namespace, ...step } : step;
    if (!readings) return [{ fields: inProject(written) }];
    return readings.map((reading) => {
      const { step, nodes, kubectl } = reading;
      const numbers = namesIn(reading)?.map((name) => this.#names.numberOf(name));
      const choice = nodes?.field === 'patch' ? `node/\${node.${numbers?.join() ?? ''}}` : (numbers ?? nodes?.choice);
      return { fields: inProject({ ...step, ...(nodes && { [nodes.field]: choice }) }), kubectl };
    });
  }

  #read(line: string, head: Head): Reading | Reading[] {
    if (onlyReads(line)) {
      this.#ignored.push(quote(line));
      return [];
    }
    const [program = '', ...words] = wordsOf(line);
    if (program === 'sleep') return readSleep(words);
    const takeCommand = () => words.splice(indexOfCommand(words), 1).join();
    const first = takeCommand();
    const verb = program === 'oc' && first === 'adm' ? takeCommand() : first;
    const hasParts =
      [...COMMANDS.keys()].some((one) => one.startsWith(`${verb} `)) &&
      words.some((word) => /^[a-z]+$/.test(word)) &&
      !words.some((word) => /^(-R?f|--filename)/.test(word));
    const name = hasParts ? `${verb} ${takeCommand()}` : verb;
    const command = COMMANDS.get(name);
    if (!command) {
      const known = [...COMMANDS.keys()];
      const fix =
        verb === 'create'
          ? ` Write its manifest, and create that with -f. These need none: ${known.filter((one) => one.startsWith('create ')).join(', ')}.`
          : didYouMean(name, known) || ` These are read: ${known.join(', ')}. To check something, use "expect".`;
      throw new InputError(`${quote(`${program} ${name}`)} is not a step.${fix}`);
    }
    const flags = new Flags(words, name, command.flags);
    this.#refuseSecondCluster(flags);
    return command.read(flags, head, this.#session);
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
