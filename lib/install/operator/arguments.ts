import { basename } from 'node:path';
import type { Command } from '../../cluster/operators/operator.js';
import type { JsonObject } from '../../input/json.js';

const flagOf = (word: string) => /^--?([a-z][^=\s]*)/i.exec(word)?.[1];

/** Whether its command is a line for a shell, whose words cannot be told apart. */
export function startsShell({ command }: JsonObject): boolean {
  return /^(ba|da|a)?sh$/.test(basename(String([command].flat()[0])));
}

/** What follows the words of `run`: the container's command without its program, and its arguments. A flag of `run` wins. */
export function argumentsOf(container: JsonObject, run: Pick<Command, 'program' | 'args'>): string[] {
  if (startsShell(container)) return [];
  const [command = [], args = []] = [container.command, container.args].map((list) => [list ?? []].flat().map(String));
  const words = [...command.slice(1), ...args];
  // "run: [node, operator.mjs]" stands for all of "command: [node, /app/operator.mjs]".
  const own = [run.program, ...run.args].map((word) => basename(word));
  while (words[0] !== undefined && !flagOf(words[0]) && own.includes(basename(words[0]))) words.shift();
  const given = new Set(run.args.flatMap((word) => flagOf(word) ?? []));
  const isGiven = (word = '') => given.has(flagOf(word) ?? '');
  const isItsValue = (word: string, before = '') => isGiven(before) && !before.includes('=') && !flagOf(word);
  return words.filter((word, index) => !isGiven(word) && !isItsValue(word, words[index - 1]));
}

/** As the kubelet fills in `$(NAME)`. `$$` is a dollar sign, and a name with no value stays as it is. */
export function expanded(text: string, valueOf: (name: string) => string | undefined): string {
  return text.replace(/\$\$|\$\(([^)]*)\)/g, (whole, name?: string) =>
    name === undefined ? '$' : (valueOf(name) ?? whole),
  );
}
