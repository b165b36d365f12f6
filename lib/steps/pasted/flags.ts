import { JSON_SCHEMA, load } from 'js-yaml';
import { InputError } from '../../support/input-error.js';
import { didYouMean } from '../../support/suggest.js';
import { quote } from '../../input/parse-fields.js';

/** Every command has these. The scenario has a cluster of its own. */
const GLOBAL_FLAGS = ['namespace', 'context', 'kubeconfig'];

const LONG_NAMES: Partial<Record<string, string>> = {
  n: 'namespace',
  l: 'selector',
  f: 'filename',
  R: 'recursive',
  p: 'patch',
  w: 'watch',
};
/** Any other flag takes a value only after "=". */
const WITH_VALUE = [
  ...GLOBAL_FLAGS,
  'selector',
  'filename',
  'timeout',
  'grace-period',
  'pod-selector',
  'skip-wait-for-delete-timeout',
  'chunk-size',
  'image',
  'labels',
  'restart',
  'overrides',
  'port',
  'env',
  'replicas',
  'min-available',
  'max-unavailable',
  'patch',
  'for',
  'type',
  'description',
  'display-name',
];
export const TRUE = /^(1|t|T|true|True|TRUE)$/;
export const FALSE = /^(0|f|F|false|False|FALSE)$/;

/** The arguments and flags of a command, read by the rules of pflag, which kubectl uses. */
export class Flags {
  readonly args: string[] = [];
  readonly #values = new Map<string, string[]>();

  constructor(words: readonly string[], command: string, known: readonly string[]) {
    const left = [...words];
    for (let word; (word = left.shift()) !== undefined;) {
      if (word === '--') this.args.push(...left.splice(0));
      else if (!/^-./s.test(word)) this.args.push(word);
      else {
        const [name, attached] = split(word, left);
        if (!known.includes(name) && !GLOBAL_FLAGS.includes(name)) {
          const fix = didYouMean(name, known) || (known[0] ? ` These are: --${known.join(', --')}.` : ' Remove it.');
          throw new InputError(`the flag ${quote(name)} of "${command}" is not read.${fix}`);
        }
        const value = attached ?? (WITH_VALUE.includes(name) ? left.shift() : 'true');
        if (value === undefined) throw new InputError(`--${name} needs a value. Write one after it.`);
        this.#values.set(name, [...this.all(name), value]);
      }
    }
  }

  all(name: string): string[] {
    return this.#values.get(name) ?? [];
  }

  /** Of a repeated flag, the last counts. */
  last(name: string): string | undefined {
    return this.all(name).at(-1);
  }

  whole(name: string): number | undefined {
    const value = this.last(name);
    if (value === undefined || /^(0|[1-9]\d*)$/.test(value)) return value === undefined ? undefined : Number(value);
    throw new InputError(`--${name} is a whole number, and not ${quote(value)}.`);
  }

  /** Of a flag that takes JSON or YAML. */
  yaml(name: string): unknown {
    const value = this.last(name);
    try {
      return value === undefined ? undefined : load(value, { schema: JSON_SCHEMA });
    } catch {
      throw new InputError(`--${name} is not JSON. Check its quotes and braces, and put ' around it.`);
    }
  }

  isOn(name: string, byDefault = false): boolean {
    const odd = this.all(name).find((value) => !TRUE.test(value) && !FALSE.test(value));
    if (odd !== undefined) throw new InputError(`--${name} is true or false, and not ${quote(odd)}.`);
    return TRUE.test(this.last(name) ?? String(byDefault));
  }
}

/** A flag's long name, and the value that is in the same word. Of `-Rf`, the `-f` is put back among the words `left`. */
function split(word: string, left: string[]): [name: string, value?: string] {
  const [, long, value] = /^--([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
  if (long !== undefined) return [long, value];
  const [name, rest] = [LONG_NAMES[word.charAt(1)] ?? word.charAt(1), word.slice(2)];
  if (/^=./s.test(rest)) return [name, rest.slice(1)];
  if (rest && WITH_VALUE.includes(name)) return [name, rest];
  if (rest) left.unshift(`-${rest}`);
  return [name];
}

/** Where the command is among the words after `kubectl`. Only global flags may stand before it. */
export function indexOfCommand(words: readonly string[], from = 0): number {
  const word = words[from] ?? '';
  if (!word.startsWith('-')) return from;
  const [name, value] = split(word, []);
  if (!GLOBAL_FLAGS.includes(name))
    throw new InputError(
      `${quote(word)} is not read before the command. Move it to the end of the line, or remove it.`,
    );
  return indexOfCommand(words, from + (value === undefined ? 2 : 1));
}
