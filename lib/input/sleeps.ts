import { basename } from 'node:path/posix';

// What a reader can tell of a command: how long it plainly sleeps, and whether it plainly fails.

type Variables = ReadonlyMap<string, string>;

const SHELLS = new Set(['sh', 'bash', 'ash', 'dash', 'zsh', 'ksh']);
/** Each runs the rest of its line. */
const WRAPPERS = new Set(['exec', 'command', 'env', 'busybox', 'tini', 'dumb-init', 'nice', '--']);
const OPENING = new Set(['if', 'while', 'until', 'for', 'case', '{']);
const CLOSING = new Set(['fi', 'done', 'esac', '}']);
const BEFORE_A_COMMAND = new Set(['then', 'else', 'elif', 'do', '!']);
/** These fail as a matter of course, so what follows them after `&&` may not run. */
const TESTS = new Set(['[', '[[', 'test', 'grep', 'pgrep']);
const UNIT_MS = { '': 1000, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** A comment, a redirection, an operator or a word. */
const TOKEN =
  /#.*|\d*[<>]+&?[ \t]*[^\s;&|()]+|&>+[ \t]*[^\s;&|()]+|&&|\|\||[;&|()\n]|(?:'[^']*'|"(?:\\[^]|[^"\\])*"|`[^`]*`|\$\([^)]*\)+|\\[^]|[^\s;&|()<>'"\\])+/g;

/** The least time that a command takes. A sleep in a loop, under a condition or in the background does not count. */
export function sleepMsOf(command: readonly string[], variables: Variables = new Map()): number {
  const [program, ...rest] = unwrapped(command);
  if (program === 'sleep') return rest.reduce((sum, word) => sum + lengthOf(word), 0) || 0;
  const script = scriptOf(command);
  if (script === undefined) return 0;
  return commandsSureToRun(script, variables).reduce((sum, words) => sum + sleepMsOf(words, variables), 0);
}

/** Whether it is `false` or `exit 1`, and no more. */
export function alwaysFails(command: readonly string[]): boolean {
  return /^(?:\S*\/)?false$|^exit [1-9]\d*$/.test((scriptOf(command) ?? command.join(' ')).trim());
}

function unwrapped(command: readonly string[]): string[] {
  const first = command.findIndex((word) => !WRAPPERS.has(basename(word)) && !/^\w+=/.test(word));
  return first < 0 ? [] : [basename(command[first] ?? ''), ...command.slice(first + 1)];
}

function scriptOf(command: readonly string[]): string | undefined {
  const [program = '', ...rest] = unwrapped(command);
  const flag = rest.findIndex((word) => /^-[a-z]*c[a-z]*$/.test(word));
  return SHELLS.has(program) && flag >= 0 ? rest.slice(flag + 1).find((word) => !word.startsWith('-')) : undefined;
}

/** `NaN` for a word that `sleep` would refuse. */
function lengthOf(word: string): number {
  if (/^inf(inity)?$/i.test(word)) return Infinity;
  const [, amount, unit = ''] = /^(\d+\.?\d*|\.\d+)([smhd]?)$/.exec(word) ?? [];
  return Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
}

/** The words of each command that a script runs and waits for, if none before it fails. */
function commandsSureToRun(script: string, given: Variables): string[][] {
  const variables = new Map(given);
  const commands: string[][] = [];
  let words: string[] = [];
  let [depth, brackets, isFallback, isGuarded] = [0, 0, false, false];
  for (const token of [...(script.replaceAll('\\\n', ' ').match(TOKEN) ?? []), ';']) {
    if (/^(?:#|\d*[<>]|&>)/.test(token) || (words.length === 0 && BEFORE_A_COMMAND.has(token))) continue;
    if (words.length === 0 && OPENING.has(token)) depth += 1;
    else if (words.length === 0 && CLOSING.has(token)) depth = Math.max(0, depth - 1);
    else if (!/^(?:&&|\|\||[;&|()\n])$/.test(token)) words.push(expanded(token, variables));
    else {
      const [first = ''] = words;
      // An exit after `||` is for a command that failed. Any other may be the usual way out.
      if (first === 'exit' && !isFallback) break;
      const [, name, value = ''] = (words.length === 1 && /^(\w+)=(.*)$/.exec(first)) || [];
      if (name) variables.set(name, depth === 0 ? value : '');
      else if (depth === 0 && !isFallback && !isGuarded && token !== '&') commands.push(words);
      // A pattern of a `case` ends with a bracket that nothing has opened.
      const step = token === '(' ? 1 : token === ')' && brackets > 0 ? -1 : 0;
      [depth, brackets] = [depth + step, brackets + step];
      if (words.length > 0) {
        isFallback = token === '||';
        isGuarded = token === '&&' && (isGuarded || TESTS.has(first));
      }
      words = [];
    }
  }
  return commands;
}

function expanded(word: string, variables: Variables): string {
  return word
    .replace(/'([^']*)'|"([^"]*)"/g, '$1$2')
    .replace(/\$(\w+)|\$\{(\w+)(?::?-([^}]*))?\}/g, (whole, bare?: string, braced?: string, fallback?: string) => {
      return variables.get(bare ?? braced ?? '') ?? fallback ?? whole;
    });
}
