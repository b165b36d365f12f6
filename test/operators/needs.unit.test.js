import { Operators } from '#lib/cluster/operators/operators.js';
import { operatorsFor, roundsOf } from '#lib/run/cluster/groups.js';
import { unmetNeed } from '#lib/run/cluster/unmet-need.js';
import { readSettingsFile } from '#lib/settings/file/read.js';
import { checkOperators } from '#lib/settings/select.js';
import { readSettings } from '#lib/settings/settings.js';
import { defineScenario } from '#lib/script/scenario.js';
import { expect } from 'chai';
import { join } from 'node:path';
import { load, stepFile } from '../steps/load.js';
import { folderWith } from '../support/cli.js';

const FILE = 'operators: [{ name: store, run: [store] }, { name: fencer, run: [fencer] }, { name: deployed }]';
const settingsWith = (flags) =>
  readSettings(flags, readSettingsFile(join(folderWith({ 'evictest.yaml': FILE }), 'evictest.yaml')));
const settings = settingsWith({ cluster: 'embedded' });
const needing = (needs, ...steps) => `needs: ${needs}\n${stepFile('run: p', ...steps)}`;
const loaded = (...parts) => load(needing(...parts), {}, { operators: settings.operators });

describe('a scenario that names an operator', () => {
  const REFUSED = [
    [
      ['{ operators: [store, fencre] }'],
      /^steps.yaml:1:29: the settings have no operator "fencre". Did you mean "fencer"/,
    ],
    [['{ operators: store }'], /^steps.yaml:1:21: .*a list of names/],
    [
      ['{}', '{ cutWatch: pods, of: controller }'],
      /^steps.yaml:4:27: .*no operator "controller". They have store, fencer, deployed/,
    ],
    [
      ['{ operators: [store] }', '{ holdWatch: pod, of: fencer }'],
      /^steps.yaml:4:27: "fencer" is not among the operators in "needs"/,
    ],
    [['{}', 'restart: operator'], /^steps.yaml:4:14: .*Add "of"/],
    [['{}', 'failRequest: POST'], /^steps.yaml:4:18: POST is an operator's request/],
    [
      ['{}', 'failRequest: DELETE', '{ release: failRequest, of: store }'],
      /^steps.yaml:5:\d+: no earlier step is a failRequest of store/,
    ],
  ];
  for (const [parts, message] of REFUSED)
    it(`is refused with ${message.source}`, () => void expect(() => loaded(...parts)).to.throw(message));

  it('is told where operators go, if the settings have none', () => {
    expect(() => load(needing('{ operators: [store] }'))).to.throw(
      /^steps.yaml:1:22: .*under "operators" in evictest.yaml/,
    );
  });

  it('is refused in a script too', () => {
    const scenario = { ...defineScenario('a', { needs: { operators: ['stor'] } }, () => {}), file: 'mine.ts' };
    expect(() => checkOperators([scenario], settings)).to.throw(/^Scenario a in mine.ts: .*Did you mean "store"/);
    expect(() => defineScenario('a', { needs: { operators: 'store' } }, () => {})).to.throw(/a list of names/);
  });

  it('has only those started, and all if it has no list, on clusters that take turns', () => {
    const scenarios = ['{}', '{ operators: [fencer] }', '{ operators: [] }', '{ operators: [fencer, store] }'].map(
      (needs) => loaded(needs),
    );
    const rounds = roundsOf(scenarios, settings);
    expect(
      rounds.map((round) => round.map((group) => operatorsFor(group, settings).map(({ name }) => name))),
    ).to.deep.equal([[['store', 'fencer', 'deployed']], [['fencer', 'deployed']], [['deployed']]]);
  });

  it('is skipped only for its faults, where the operator is in the cluster already', () => {
    const { operators, notices } = settingsWith({ cluster: 'existing', kubeconfig: 'qa.yaml', simulatedNodes: true });
    const cluster = { kind: 'existing', api: {} };
    const whySkipped = (...parts) => unmetNeed(loaded(...parts).needs, cluster, new Operators(operators, cluster));
    expect(notices.join()).to.include('Not started: store, fencer');
    expect(whySkipped('{ operators: [store] }')).to.equal(undefined);
    expect(whySkipped('{}', '{ failRequest: DELETE, of: store }')).to.match(
      /operator store, which runs in the cluster/,
    );
  });
});
