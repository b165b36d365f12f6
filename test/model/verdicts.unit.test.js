import { expect } from 'chai';
import { judge } from '#lib/model/judge.js';
import { exitStatusOf } from '#lib/model/verdict.js';
import { history } from '../support/history.js';
import { outcomeOf } from './outcome.js';

const A = 'a:NoExecute';
/** Due at 18 s; its window closes at 20.01 s. */
const due = (start) =>
  history(start)
    .pod(0, 'p', [`${A} for 8s`])
    .taint(10_000, A);
const onTime = () => due().evicted(18_020, 'p');
const doubt = (cause, from) => ({ cause, from, reason: `a ${cause}` });
const claim = (outcome, from, to) => ({ claim: { uid: 'p', outcome, window: { from, to } } });
const END = 60_000;

describe('verdicts', () => {
  const cases = {
    'an eviction on time': [onTime().end(END), 'pass'],
    'a failed assertion': [
      onTime()
        .failedAssertion(19_000, 'evictedAfter', 'at 19 s', claim('evicted', 19_000, 21_000))
        .end(END),
      'fail assertion',
    ],
    'an assertion that repeats the judge': [
      due()
        .failedAssertion(20_100, 'evictedAfter', 'at 18 s', claim('evicted', 18_000, 20_010))
        .end(END),
      'fail never',
    ],
    'a skip': [history().end(0, { outcome: 'skipped', reason: 'needs two nodes' }), 'skipped'],
    'a script that threw': [onTime().end(END, { outcome: 'error', reason: 'boom' }), 'error'],
    'a violation before the script threw': [due().evicted(12_000, 'p').end(END, { outcome: 'error' }), 'fail early'],
    'an interruption': [onTime().end(END, { outcome: 'interrupted' }), 'inconclusive'],
    'a history with no end': [onTime().entries(), 'inconclusive'],
    'a gap in a watch': [onTime().add(15_000, 'doubt', doubt('gap', 14_000)).end(END), 'inconclusive'],
    'a violation after a gap': [
      due().add(15_000, 'doubt', doubt('gap', 14_000)).evicted(16_000, 'p').end(END),
      'inconclusive',
    ],
    'a violation before a gap': [
      due().evicted(12_000, 'p').add(15_000, 'doubt', doubt('gap', 14_000)).end(END),
      'fail early',
    ],
    'a step that missed its moment': [
      onTime().add(15_000, 'doubt', doubt('missed-step', 15_000)).end(END),
      'inconclusive',
    ],
    'a taint that someone else removed': [due().taint(12_000, 'a-', { foreign: true }).end(END), 'inconclusive'],
    'a fault that never fired': [
      onTime().add(0, 'fault', { id: 9, fault: 'fail', state: 'armed', target: 'x' }).end(END),
      'inconclusive',
    ],
    'lateness as long as a stall': [due().stall(18_000, 21_000, 'api').evicted(23_000, 'p').end(END), 'inconclusive'],
    'lateness longer than a stall': [due().stall(18_000, 21_000, 'api').evicted(23_100, 'p').end(END), 'fail late'],
    'lateness, and a stall at another time': [due().stall(1000, 4000).evicted(21_000, 'p').end(END), 'fail late'],
    'earliness, and a stall': [due().stall(11_000, 14_000).evicted(17_000, 'p').end(END), 'fail early'],
    'an eviction that a stall kept from view': [
      due().stall(15_000, 18_500).evicted(18_510, 'p').end(END),
      'inconclusive',
    ],
    'no eviction, and a stall': [due().stall(18_000, 21_000).end(END), 'fail never'],
    'no eviction, and an outage at the deadline': [
      due().add(21_000, 'doubt', doubt('outage', 17_000)).end(END),
      'inconclusive',
    ],
    'no eviction, and an outage afterwards': [
      due().add(31_000, 'doubt', doubt('outage', 30_000)).end(END),
      'fail never',
    ],
    'no eviction, and no fresh read': [due().end(END, { confirm: false }), 'inconclusive'],
  };
  for (const [title, [entries, outcome]] of Object.entries(cases)) {
    it(`${title}: ${outcome}`, () => expect(outcomeOf(entries)).to.equal(outcome));
  }

  it('gives the reason for skipped, error and inconclusive', () => {
    const reasons = ['a skip', 'a script that threw', 'a gap in a watch'].map((title) => judge(cases[title][0]).reason);
    expect(reasons).to.eql(['needs two nodes', 'boom', 'a gap']);
  });

  it('says what was expected and what was seen', () => {
    const [{ expected, observed }] = judge(due().evicted(17_000, 'p').end(END)).violations;
    expect(expected).to.include('between 18.00 s and 20.01 s').and.include(A);
    expect(observed).to.equal('evicted at 17.00 s, 1.00 s before its deadline');
  });

  describe('known', () => {
    const ID = 'kubernetes/kubernetes#108982';
    const editIgnored = (start) =>
      due(start)
        .tolerate(11_000, 'p', [`${A} for 20s`])
        .evicted(18_020, 'p');

    it('is green only if provoked or hunted', () => {
      const starts = [{}, { provokes: ['evictest/stale-pod-watch'] }, { provokes: [ID] }, { mode: 'hunt' }];
      const judgements = starts.map((start) => judge(editIgnored(start).end(END)));
      expect(judgements.map(({ knownIssue }) => knownIssue)).to.eql([ID, ID, ID, ID]);
      expect(judgements.map((judgement) => exitStatusOf([judgement]))).to.eql([1, 1, 0, 0]);
    });

    it('does not cover another violation beside it', () => {
      const entries = editIgnored({ provokes: [ID] })
        .pod(0, 'q')
        .end(END);
      expect(outcomeOf(entries)).to.equal('fail never early');
    });

    it('is not earned by a scenario’s name or intent', () => {
      expect(outcomeOf(due({ id: 'toleration-extended', provokes: [ID] }).end(END))).to.equal('fail never');
    });
  });
});

describe('the exit status', () => {
  for (const [verdicts, plain, strict] of [
    ['pass', 0, 0],
    ['pass skipped', 0, 1],
    ['provoked', 0, 1],
    ['pass known', 1, 1],
    ['inconclusive error fail', 1, 1],
    ['pass inconclusive error', 2, 2],
    ['skipped', 2, 1],
    ['', 2, 2],
    ['pass inconclusive', 3, 3],
  ]) {
    it(`of [${verdicts}] is ${plain}, or ${strict} if strict`, () => {
      const outcomes = (verdicts.match(/\w+/g) ?? []).map((word) => ({
        verdict: word.replace('provoked', 'known'),
        provoked: word === 'provoked',
      }));
      expect([exitStatusOf(outcomes), exitStatusOf(outcomes, true)]).to.eql([plain, strict]);
    });
  }
});
