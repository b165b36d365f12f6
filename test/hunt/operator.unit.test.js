import { Findings } from '#lib/commands/hunt/findings.js';
import { labelsBeside, labelsIn } from '#lib/commands/hunt/operator/labels.js';
import { operatorTarget } from '#lib/commands/hunt/operator/target.js';
import { Random } from '#lib/commands/hunt/random.js';
import { parseSelector } from '#lib/model/kubernetes/parse-selector.js';
import { isSelectedBy } from '#lib/model/kubernetes/selector.js';
import { readSettingsFile } from '#lib/settings/file/read.js';
import { readSettings } from '#lib/settings/settings.js';
import { loadSteps } from '#lib/steps/load-steps.js';
import { shapeOf } from '#lib/steps/shape.js';
import { scenarioOf } from '#lib/steps/to-scenario.js';
import { expect } from 'chai';
import { join } from 'node:path';
import { folderWith } from '../support/cli.js';
import { operatorWith, TIMER_BUGS } from '../support/planted-operator.js';

const ONE = "[{ taint: 'storage/failed:NoSchedule', after: 3s, selector: app=store }]";
const SEVERAL = `
      - { taint: 'fence=soft:NoExecute', after: 20s, selector: 'tier in (hot, warm),!canary' }
      - { taint: 'fence=hard:NoExecute', after: 0, selector: 'tier,role!=leader' }
      - { taint: 'disk:PreferNoSchedule', after: 2500ms }`;

const OTHERS = `  - { name: idle, run: [idle] }
  - { name: deployed, evicts: [{ taint: 'theirs:NoSchedule', after: 1s }] }`;

function settingsWith(evicts, flags = {}) {
  const text = `operators:\n  - name: mine\n    run: [mine]\n    evicts: ${evicts}\n${OTHERS}`;
  return readSettings(flags, readSettingsFile(join(folderWith({ 'evictest.yaml': text }), 'evictest.yaml')));
}

/** With no `watches`, the operator is not behind the relay. */
function listsOf(target, seed, count, { watches, workers } = { watches: { of: () => [{}] } }) {
  const source = target.on({ cluster: { workers }, operators: new Map(watches && [['mine', { relay: { watches } }]]) });
  return Array.from({ length: count }, (_, index) => source.generate(seed, index + 1));
}

const outline = (steps) => steps.map((step) => (step.wait ? `wait ${step.wait}` : Object.keys(step)[0])).join();

describe('the steps generated for an operator', () => {
  const RACES = {
    'an untaint': /^(run,)+taint,(wait \d+ms,)?untaint$/,
    'a retaint': /^(run,)+taint,(wait \d+ms,)?untaint,wait (budget\+200ms|5500ms),taint$/,
    'a name used again': /^(run,)+taint,wait \d+ms,recreate$/,
    'a refused DELETE': /^(run,)+failRequest,taint/,
    'a restart': /^(run,)+taint,(wait \d+ms,)?restart/,
    'a cut watch': /cutWatch/,
  };

  it('leave a running timer alone after the first restart, whatever the seed', () => {
    const target = operatorTarget('mine', settingsWith(ONE));
    for (let seed = 1; seed <= 20; seed += 1)
      expect(outline(listsOf(target, seed, 2)[1])).to.match(/^(run,)+taint,(wait \d+ms,)?restart$/);
  });

  it('reach each race within 150 histories, whatever the seed', () => {
    const target = operatorTarget('mine', settingsWith(ONE));
    for (let seed = 1; seed <= 8; seed += 1) {
      const outlines = listsOf(target, seed, 150).map(outline);
      for (const [race, shape] of Object.entries(RACES))
        expect(
          outlines.filter((one) => shape.test(one)),
          `${race}, seed ${seed}`,
        ).to.not.have.length(0);
    }
  });

  for (const [name, evicts] of Object.entries({ 'one timer': ONE, 'several timers': SEVERAL })) {
    it(`are valid and short, and aim every fault at the operator, with ${name}`, () => {
      const settings = settingsWith(evicts);
      const target = operatorTarget('mine', settings);
      for (const steps of listsOf(target, 1, 400)) {
        const { seconds } = scenarioOf('generated', shapeOf({ needs: target.needs, steps }), settings);
        expect(seconds * 1000).to.be.below(target.longestMs);
        for (const step of steps.filter((one) => /^(hold|fail|restart|cut)/.test(Object.keys(one)[0])))
          expect(step.of).to.equal('mine');
      }
    });
  }

  it("use each timer's taint, and keep Kubernetes from evicting for it", () => {
    const steps = listsOf(operatorTarget('mine', settingsWith(SEVERAL)), 1, 100).flat();
    const taints = ['fence=soft:NoExecute', 'fence=hard:NoExecute', 'disk:PreferNoSchedule'];
    expect([...new Set(steps.flatMap(({ taint }) => taint ?? []))]).to.have.members([
      ...taints,
      'example.com/unrelated:PreferNoSchedule',
    ]);
    for (const { tolerates } of steps.filter(({ run }) => run)) expect(tolerates).to.equal('fence:NoExecute');
  });

  it('begin with one pod and one taint for each timer', () => {
    const evicts = `${SEVERAL}\n      - { taint: '*:NoSchedule', unless: tolerated, after: 0, pollsEvery: 1s }`;
    const { simplest } = operatorTarget('mine', settingsWith(evicts)).description;
    expect(simplest.map(outline)).to.eql(Array(4).fill('run,taint'));
    expect(simplest.map(([, { taint }]) => taint)).to.eql([
      'fence=soft:NoExecute',
      'fence=hard:NoExecute',
      'disk:PreferNoSchedule',
      'example.com/maintenance:NoSchedule',
    ]);
  });

  it('keep to what the cluster and the operator offer', () => {
    const target = operatorTarget('mine', settingsWith(ONE));
    const bare = JSON.stringify(listsOf(target, 1, 150, { workers: ['one'] }));
    expect(bare).to.not.match(/"of"|"node"/);
    const nodesOnly = JSON.stringify(
      listsOf(target, 1, 150, { watches: { of: (kind) => (kind === 'nodes' ? [{}] : []) } }),
    );
    expect(nodesOnly).to.include('"holdWatch":"node"').and.not.include('"holdWatch":"pod"');
  });

  it('are saved as step files that load, and that name the operator', () => {
    const [settings, folder] = [settingsWith(SEVERAL), folderWith()];
    const target = operatorTarget('mine', settings);
    for (const steps of listsOf(target, 2, 60)) {
      const [{ file }] = new Findings(folder, target).add({ violations: [{ kind: 'late' }] }, steps);
      expect(loadSteps(join(folder, file), settings).needs.operators).to.eql(['mine']);
    }
  });

  it('have labels that meet a selector, or just miss it', () => {
    const random = new Random(1, 1);
    const pick = (choices) => random.pick(choices);
    for (const text of ['a=b', 'a', '!a', 'a!=other', 'a=', 'a,a notin (other, x)', 'a in (b, c),a!=b,d=e,!f']) {
      const selector = parseSelector(text);
      for (let round = 0; round < 20; round += 1) {
        expect(isSelectedBy(selector, labelsIn(selector, pick)), text).to.equal(true);
        expect(isSelectedBy(selector, labelsBeside(selector, pick)), text).to.equal(false);
      }
    }
  });
});

describe('the operator to hunt in', () => {
  const UNREACHABLE = "{ taint: 'node.kubernetes.io/unreachable:NoExecute', after: 5s }";

  it('is refused if no hunt in it could work', () => {
    const calls = [
      ['mine', readSettings({}), /Add it under "operators" in evictest.yaml/],
      ['mien', settingsWith(ONE), /have no operator "mien". Did you mean "mine"\?/],
      ['something', settingsWith(ONE), /They have mine, idle, deployed\./],
      ['idle', settingsWith(ONE), /idle has no "evicts"/],
      ['deployed', settingsWith(ONE), /deployed has no "run"/],
      ['mine', settingsWith(ONE, { timeScale: '2' }), /--time-scale does not go with --operator/],
      ['mine', settingsWith(`[${UNREACHABLE}]`), /no timer that a hunt can start.*failNode/],
      ['mine', settingsWith('[{ node: failed, after: 5s }]'), /timer on a failed node.*failNode/],
      ['mine', settingsWith("[{ taint: 'a:NoSchedule', after: 5s, selector: 'a=b,a=c' }]"), /no labels can satisfy/],
    ];
    for (const [name, settings, message] of calls) expect(() => operatorTarget(name, settings)).to.throw(message);
  });

  it('says what the hunt cannot show', () => {
    const evicts = `[${UNREACHABLE}, { taint: 'a:NoSchedule', after: 2s }]`;
    const { notices } = operatorTarget('mine', settingsWith(evicts));
    expect(notices).to.have.length(2);
    expect(notices[0]).to.include('leaves out the timer on node.kubernetes.io/unreachable:NoExecute');
    expect(notices[1]).to.include('cannot show that an untaint fails to cancel it');
    expect(operatorTarget('mine', settingsWith(evicts, { lagBudget: '1s' })).notices).to.eql([notices[0]]);
  });
});

describe('the bugs to plant in the example operator', () => {
  it('still fit its source', () => {
    for (const edits of Object.values(TIMER_BUGS)) expect(() => operatorWith(edits)).to.not.throw();
  });
});
