import { COMMANDS } from '#lib/cli/commands.js';
import { canBeSetBy, defaultInWords, flagOf, usageOf, variableOf } from '#lib/settings/option.js';
import { optionsOf, ROWS } from '#lib/settings/options.js';
import { groupBy } from '#lib/support/group-by.js';

const RULES = `An option has a flag, a variable and a key of [the settings file](../getting-started.md#settings). **A flag beats the variable, which beats the
key.** Plain Mocha takes variables and keys. For \`grep\`, \`invert\` and reporters it has flags of its own.

- An empty variable counts as not set.
- The variable of a switch takes \`1\`, \`true\`, \`yes\`, \`y\` and \`on\`, or \`0\`, \`false\`, \`no\`, \`n\` and \`off\`. Any other word is
  refused. To turn a switch of the file off, set its variable: \`EVICTEST_STRICT=0\`.
- Some options are only for some kinds of cluster. On another kind, the flag and the variable are refused. The key is
  ignored, and the run says so.
- A replay command repeats the options that are marked *replayed*, wherever they were set. It leaves out
  \`--evict-bystanders\`, because consent to that is given each time, and \`--mirror\`, whose URL may hold a password.

The exit status is 0 for green, 1 for \`fail\`, 2 for bad input or \`error\`, 3 for \`inconclusive\`, and 130 or 143 after an interruption.`;

const code = (text) => `\`${text}\``;
const prose = (text) => text.replace(/--[a-z-]+|\$[A-Z_]+|EVICTEST_<FLAG>|\[\{.*\}\]/g, code);
const sentence = (text) => prose(text[0].toUpperCase() + text.slice(1)).replace(/\.?$/, '.');
const namesOf = (uses) => uses.map(({ command }) => (command === 'mocha' ? 'plain Mocha' : command)).join(', ');

/** What `textOf` says of an option. Where its commands differ, each text follows the names of its commands. */
function cellOf(uses, textOf) {
  const groups = [...groupBy(uses, ({ option }) => textOf(option) || 'none')];
  return groups.map(([text, alike]) => (groups.length > 1 ? `*${namesOf(alike)}:* ${text}` : text)).join('<br>');
}

function rowOf([name, row]) {
  const uses = Object.entries(row.commands).map(([command, own]) => ({ command, option: { ...row, ...own } }));
  const spelling = (source, text) => {
    const without = uses.filter(({ option }) => !canBeSetBy(source, option));
    if (without.length === uses.length) return 'none';
    return without.length > 0 ? `${code(text)}, not for ${namesOf(without)}` : code(text);
  };
  const replaying = uses.filter(({ option }) => option.replay === true || option.replay === 'copy');
  const notes = [
    row.clusters && `Where there is a \`--cluster\`, that must be ${row.clusters.join(' or ')}.`,
    row.describesMachine && 'On another kind, its variable is ignored too.',
    row.givesWayTo && `Its key also gives way to ${row.givesWayTo.map((one) => code(flagOf(one))).join(' and ')}.`,
    replaying.length > 0 && `*Replayed${replaying.length < uses.length ? ` by ${namesOf(replaying)}` : ''}.*`,
  ];
  const cells = [
    code(usageOf(name, row)),
    spelling('variable', variableOf(name)),
    spelling('file', name),
    cellOf(uses, (option) => prose(defaultInWords(option) ?? (option.value.placeholder ? '' : 'off'))),
    namesOf(uses),
    [cellOf(uses, ({ help }) => prose(help)), notes.filter(Boolean).join(' ')].filter(Boolean).join('<br>'),
  ];
  return `| ${cells.join(' | ')} |`;
}

function sectionOf([name, { description, args, examples, note }]) {
  const flags = optionsOf(name).map(([option]) => flagOf(option));
  return [
    `### ${name}`,
    [description, args && `${code(args[0])} stands for ${args[1]}`, note].filter(Boolean).map(sentence).join(' '),
    `Options: ${flags.sort().map(code).join(', ')}.`,
    ['```sh', ...examples, '```'].join('\n'),
  ].join('\n\n');
}

/** docs/reference/options.md */
export function optionsPage(notice) {
  const rows = ROWS.toSorted(([a], [b]) => (flagOf(a) < flagOf(b) ? -1 : 1)).map(rowOf);
  const table = ['| flag | variable | key | default | commands | meaning |', `|${' --- |'.repeat(6)}`, ...rows];
  const parts = ['# Commands and options', notice, RULES, '## Options', table.join('\n'), '## Commands'];
  const help = '`evictest COMMAND --help` prints the options of a command, and `evictest --version` the version.';
  return `${[...parts, help, ...Object.entries(COMMANDS).map(sectionOf)].join('\n\n')}\n`;
}
