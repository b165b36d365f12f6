import { describeOddSpace, ODD_SPACE } from '../../input/odd-spaces.js';
import { InputError } from '../../support/input-error.js';
import { quote } from '../../input/parse-fields.js';

/** What a terminal, or `set -x`, prints before a command: `$`, or `root@host:~#`. */
export const PROMPT = String.raw`(?:(?:[$%>+]|[\w.-]+@[\w.-]+:\S*[$#])\s+)?`;
/** A placeholder such as `<node name>` is one word, as is text in quotes. */
const WORD = /(?:<[^<>]+>|"[^"]*"|'[^']*'|\S)+/g;
const QUOTED = /"([^"]*)"|'([^']*)'/g;
/** A pattern of file names, `{a,b}` or `{1..3}`. */
const EXPANDED = /[*?]|\{[^{}]*(,|\.\.)/;

/** Splits a line as a shell would, but expands nothing and runs nothing. */
export function wordsOf(line: string): string[] {
  const typed = line.replace(new RegExp(`^${PROMPT}`), '').match(WORD) ?? [];
  const comment = typed.findIndex((word) => word.startsWith('#'));
  return typed.slice(0, comment < 0 ? undefined : comment).map(unquoted);
}

function unquoted(word: string): string {
  const bare = word.replace(/<[^<>]+>/g, '');
  const outsideQuotes = bare.replace(QUOTED, '');
  const space = ODD_SPACE.exec(bare);
  if (space) throw new InputError(`${quote(word)}: ${describeOddSpace(space[0])}.`);
  if (/[‐-―−‘’“”]/.test(word))
    throw new InputError(`${quote(word)} has a long dash or a curly quote, as copied from a web page. Type it again.`);
  // In single quotes nothing is special to a shell, and in double quotes little is.
  if (/[`\\]|\$\(/.test(bare.replace(QUOTED, '$1')) || /[;&|<>]/.test(outsideQuotes) || EXPANDED.test(outsideQuotes))
    throw new InputError(
      `${quote(word)} needs a shell. This line is read, and never executed. Write one whole command in each step.`,
    );
  if (/["']/.test(outsideQuotes)) throw new InputError(`${quote(word)} has a quote that is never closed. Close it.`);
  return word.replace(QUOTED, '$1$2');
}
