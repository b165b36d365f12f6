import { COMMANDS } from '#lib/cli/commands.js';
import { readSettingsFile } from '#lib/settings/file/read.js';
import { KEYS } from '#lib/settings/file/schema.js';
import { canBeSetBy, flagOf, variableOf } from '#lib/settings/option.js';
import { optionsOf, ROWS } from '#lib/settings/options.js';
import { readOptions } from '#lib/settings/precedence.js';
import { replayCommand } from '#lib/settings/replay.js';
import { expect } from 'chai';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { fromGke } from '../explain/exports.js';
import { TAINT, WrittenLog } from '../explain/written-log.js';
import { evictest, folderWith, ROOT } from '../support/cli.js';

// These tests go over the rows, so a new option needs no line here unless its type takes none of these texts.
const WORDS = ['y', 'n', 'yes', 'No', 'ON', 'off', 'true', 'false', 'maybe'];
const TEXTS = [
  ...['3', '7', '0', '-1', '0.5', '1000000', 'auto', '5s', '7m', '0s', '25h', '2/4', '3/4', 'kind', 'existing'],
  ...['1.32.3', '1.29.4', '1.30', 'a=b:NoExecute c:NoSchedule', 'd:NoExecute,e:NoExecute', 'shop/web', 'Shop'],
  ...['hold delete pods/a', 'refuse delete pods/b'],
];
const REFUSED = Symbol('refused');
const SOURCES = ['flag', 'variable', 'file'];
const PATH = join(folderWith(), 'evictest.yaml');

const isSwitch = ({ value }) => !value.placeholder;
const usesOf = (name, { commands }) =>
  Object.keys(commands).map((command) => ({ command, name, option: Object.fromEntries(optionsOf(command))[name] }));
const sourcesOf = ({ option }) => SOURCES.filter((source) => canBeSetBy(source, option));
const USES = ROWS.flatMap(([name, row]) => usesOf(name, row));
const textsOf = (option) =>
  isSwitch(option) ? WORDS : TEXTS.map((text) => (option.value.fromFile ? `/${text}` : text));

function fileWith(text) {
  writeFileSync(PATH, text);
  return readSettingsFile(PATH);
}

/** Reads a command's options with this one set in these places, on a cluster that it is for. */
function optionsWith({ command, name, option }, { flag, variable, file }, others = {}) {
  const flags = { cluster: option.clusters?.[0], [name]: flag, ...others };
  const written = file && fileWith(`${name}: ${isSwitch(option) ? file : JSON.stringify(file)}`);
  return readOptions(command, flags, written, { [variableOf(name)]: variable });
}

function valueWith(use, places, others) {
  try {
    return optionsWith(use, places, others)[use.option.field ?? use.name];
  } catch (error) {
    if (error.name !== 'InputError') throw error;
    return REFUSED;
  }
}

/** Two good texts with different values, of which the first is not the default. */
function samplesOf(use) {
  const good = textsOf(use.option).filter((flag) => valueWith(use, { flag }) !== REFUSED);
  const unlike = (other) => good.find((flag) => !isDeepStrictEqual(valueWith(use, { flag }), other));
  const first = unlike(valueWith(use, {}));
  return [first, unlike(valueWith(use, { flag: first }))];
}

describe('an option', () => {
  for (const [name, row] of ROWS) {
    const uses = usesOf(name, row);

    it(`${flagOf(name)} reads the same in each command, and from each place`, () => {
      for (const text of textsOf(row)) {
        const [first, ...rest] = uses.filter(({ option }) => option.value === row.value);
        const expected = valueWith(first, { flag: text });
        for (const use of [first, ...rest])
          for (const source of sourcesOf(use))
            expect(valueWith(use, { [source]: text }), `${use.command}, ${source}, ${text}`).to.eql(expected);
      }
    });

    it(`${flagOf(name)} is taken from its flag, else its variable, else its key`, () => {
      for (const use of uses) {
        const [one, other] = samplesOf(use);
        expect([one, other], use.command).not.to.include(undefined);
        for (const [index, source] of SOURCES.entries()) {
          const isTaken = canBeSetBy(source, use.option);
          if (source === 'file' && !canBeSetBy('file', row)) continue;
          const below = sourcesOf(use).filter((lower) => SOURCES.indexOf(lower) > index);
          const places = { ...Object.fromEntries(below.map((lower) => [lower, other])), [source]: one };
          expect(valueWith(use, places), `${use.command}, ${source}`).to.eql(
            valueWith(use, isTaken ? { flag: one } : {}),
          );
        }
        expect(valueWith(use, { variable: ' ' }), use.command).to.eql(valueWith(use, {}));
      }
    });
  }

  it('has a key that gives way to another way to make the same choice', () => {
    const pairs = USES.flatMap((use) =>
      USES.filter(({ command, name }) => command === use.command && use.option.givesWayTo?.includes(name)).map(
        (rival) => [use, rival],
      ),
    );
    expect(pairs).to.have.length.above(30);
    for (const [use, rival] of pairs) {
      const [[file], [flag, off]] = [samplesOf(use), samplesOf(rival)];
      const sourceWith = (text) => optionsWith(use, { file }, { [rival.name]: text }).choices[use.name]?.source;
      // --node and --node-selector need an existing cluster, which --simulated-nodes does not ask for.
      const onItsCluster = {
        ...use,
        option: { ...use.option, clusters: use.option.clusters ?? rival.option.clusters },
      };
      const { choices } = optionsWith(onItsCluster, { file }, { [rival.name]: flag });
      expect(choices[use.name]?.source, `${use.name}, ${rival.name}`).not.to.equal('file');
      if (isSwitch(rival.option)) expect(sourceWith(off), `${use.name}, ${rival.name} off`).to.equal('file');
    }
  });

  it('is refused on a cluster that it is not for, unless the file or the machine sets it for all runs', () => {
    const uses = USES.filter(({ command, option }) => command === 'run' && option.clusters);
    expect(uses).to.have.length.above(8);
    for (const use of uses) {
      const [text] = samplesOf(use);
      const on = { cluster: ['embedded', 'kind', 'existing'].find((kind) => !use.option.clusters.includes(kind)) };
      const unset = valueWith(use, {}, on);
      expect(() => optionsWith(use, { flag: text }, on)).to.throw(`${flagOf(use.name)} goes with --cluster`);
      expect(valueWith(use, { variable: text }, on), use.name).to.eql(use.option.describesMachine ? unset : REFUSED);
      expect(valueWith(use, { file: text }, on), use.name).to.eql(unset);
    }
  });

  it('is in the help of its commands, and has a key unless it describes one call', async () => {
    const flags = [];
    for (const command of Object.keys(COMMANDS)) {
      const { stdout } = await evictest([command, '--help']);
      const shown = [...stdout.matchAll(/^ {2}(?:-\w, )?(--[a-z-]+)/gm)].map(([, flag]) => flag);
      expect(shown, command).to.eql([...optionsOf(command).map(([name]) => flagOf(name)), '--help']);
      flags.push(...shown);
    }
    const typedOnly = ['--config', '--fault', '--kept', '--pod', '--steps', '--help'];
    expect([...new Set(flags)]).to.have.members([...KEYS.map(([name]) => flagOf(name)), ...typedOnly]);
  });
});

describe('a switch', () => {
  it('is off for n, as in the YAML of the settings file, and refuses a word that is neither', () => {
    for (const use of USES.filter(({ option }) => isSwitch(option) && canBeSetBy('variable', option))) {
      const values = ['n', '0', 'y', '1', 'maybe'].map((variable) => valueWith(use, { variable }));
      expect(values, `${use.command} ${use.name}`).to.eql([false, false, true, true, REFUSED]);
    }
  });

  for (const command of ['run', 'judge'])
    it(`has its variable checked before ${command} starts`, async () => {
      const { exitCode, stderr } = await evictest([command, 'gone'], { env: { EVICTEST_STRICT: 'maybe' } });
      expect([exitCode, stderr]).to.eql([2, 'evictest: --strict: "maybe" is neither true nor false.']);
    });

  it('that asks for a dry run starts nothing under plain Mocha', async () => {
    const env = { EVICTEST_DRY_RUN: '1', EVICTEST_BINARIES: 'gone' };
    const { all, exitCode, run } = await evictest([], { cwd: ROOT, env, program: ['node_modules/mocha/bin/mocha.js'] });
    expect(all).to.include('Plain Mocha has no dry run');
    expect([exitCode, run]).to.eql([1, undefined]);
  });
});

describe('a replay command', () => {
  const OF_A_CLUSTER = [
    ...['cluster', 'kubernetes', 'kubeconfig', 'context', 'node', 'nodeSelector', 'simulatedNodes', 'nodeImage'],
    ...['workers', 'image', 'binaries', 'timeScale', 'lagBudget', 'timeout'],
  ];
  const OF_A_RUN = [...OF_A_CLUSTER, 'manifests', 'namespace', 'taint'];
  /** The command that ran, the one that replays it, and options that are known to change its verdicts. */
  const REPLAYS = [
    ['run', 'run', OF_A_RUN],
    ['mocha', 'run', OF_A_RUN],
    ['dev', 'run', OF_A_CLUSTER],
    ['hunt', 'run', OF_A_CLUSTER],
    ['hunt', 'hunt', [...OF_A_CLUSTER, 'operator', 'devices', 'seed', 'history']],
    ['watch', 'watch', ['kubeconfig', 'context', 'namespace', 'for', 'lagBudget']],
    ['explain', 'explain', ['pod', 'steps', 'kubernetes', 'lagBudget', 'clockSkew']],
  ];

  /** What the line gives in a shell with none of our variables, and with no settings file. */
  function optionsIn(line, command) {
    const words = line.match(/'[^']*'|\S+/g).map((word) => word.replaceAll("'", ''));
    const flags = optionsOf(command).map(([name, option]) => [
      name,
      words.flatMap((word, index) => (word === flagOf(name) ? isSwitch(option) || words[index + 1] : [])),
    ]);
    return readOptions(command, Object.fromEntries(flags), undefined, {});
  }

  for (const [ran, command, known] of REPLAYS)
    it(`of ${ran}, by ${command}, has each option that can change a verdict, wherever that was set`, () => {
      const replayed = optionsOf(command).filter(([name, { replay }]) => known.includes(name) || replay === true);
      const uses = USES.filter((use) => use.command === ran && replayed.some(([name]) => name === use.name));
      expect(uses.map(({ name }) => name)).to.include.members(known);
      for (const use of uses) {
        const [[text], field] = [samplesOf(use), use.option.field ?? use.name];
        for (const source of sourcesOf(use)) {
          const options = optionsWith(use, { [source]: text });
          const line = replayCommand(options, { command });
          expect(optionsIn(line, command)[field], `${use.name} from its ${source}: ${line}`).to.eql(options[field]);
          expect(line.includes(`--config ${PATH}`), line).to.equal(source === 'file');
        }
      }
    });

  it('of explain gives the verdict again without the variable that decided it', async () => {
    const { entries } = new WrittenLog().create(5, 'web', `${TAINT} for 5s`).taint(10, TAINT).evict(25, 'web');
    const cwd = folderWith({ log: fromGke(entries, 'prod') });
    const first = await evictest(['explain', 'log'], { cwd, env: { EVICTEST_LAG_BUDGET: '20s' } });
    const { verdict, replay } = first.results.incident;
    expect([verdict, replay]).to.eql(['pass', 'evictest explain log --lag-budget 20s']);
    expect((await evictest(replay.split(' ').slice(1), { cwd })).results.incident.verdict).to.equal('pass');
  });

  const lineOf = (ran, flags, file, replay, environment = {}) =>
    replayCommand(readOptions(ran, flags, file ? fileWith(file) : undefined, environment), replay).replace(
      PATH,
      'FILE',
    );

  it('has neither the consent to evict bystanders nor the mirror', () => {
    const flags = { evictBystanders: true, mirror: 'https://me:secret@mirror.invalid' };
    expect(lineOf('run', flags, '', { command: 'run', version: '1.34.3' })).to.equal(
      'evictest run --kubernetes 1.34.3',
    );
  });

  it('keeps the version that was asked for beside an own build, which may hold only etcd', () => {
    const line = lineOf('run', { binaries: 'etcd', kubernetes: '1.32' }, '', { command: 'run', version: '1.32.3' });
    expect(line).to.equal('evictest run --kubernetes 1.32 --binaries etcd');
  });

  it("of a hunt's finding undoes the file's choice of scenarios", () => {
    const [file, flags] = ['shard: 2/4\ngrep: other', { seed: '1' }];
    expect(lineOf('hunt', flags, file, { command: 'run' })).to.equal('evictest run --config FILE --shard 1/1 --grep .');
    expect(lineOf('hunt', flags, file, { command: 'hunt' })).to.equal('evictest hunt --seed 1 --config FILE');
  });

  it('turns off a switch of the file that a variable had turned off', () => {
    const line = lineOf('hunt', {}, 'devices: true', { command: 'hunt' }, { EVICTEST_DEVICES: 'no' });
    expect(line).to.equal('EVICTEST_DEVICES=0 evictest hunt --config FILE');
  });
});
