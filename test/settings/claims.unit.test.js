import { exitStatusOfRun } from '#lib/history/exit-status.js';
import { claimsAt } from '#lib/model/claims.js';
import { judge } from '#lib/model/judge.js';
import { exitStatusOf } from '#lib/model/verdict.js';
import { claimLinesOf } from '#lib/report/accepted.js';
import { mergeRuns } from '#lib/report/merge/merge-runs.js';
import { expect } from 'chai';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { scratch, storeRun } from '../report/runs.js';
import { evictest, folderWith, ROOT } from '../support/cli.js';
import { history } from '../support/history.js';
import { textsOf } from '../support/remarks.js';

const [ID, OTHER] = ['kubernetes/kubernetes#108982', 'kubernetes/kubernetes#107543'];
const accepting = (until, issue = ID) => ({ accept: [{ issue, reason: 'TICKET-<123>', until }] });
const [VALID, ENDED] = [accepting('2999-01-01'), accepting('2020-01-01')];

/** The controller ignores that a toleration was extended. */
const struck = (start) =>
  history(start)
    .pod(0, 'p', ['a:NoExecute for 8s'])
    .taint(10_000, 'a:NoExecute')
    .tolerate(11_000, 'p', ['a:NoExecute for 20s'])
    .evicted(18_020, 'p');
const whole = (start) => struck(start).end(60_000);
const cutShort = (start) => [...whole(start).slice(0, -1), { type: 'end', at: 60_000, outcome: 'error', reason: 'x' }];
const standing = (judgement, strict) => `${judgement.verdict} ${exitStatusOf([judgement], strict)}`;

describe('an accepted bug', () => {
  it('is green to the end of its last day, unless the run is strict', () => {
    const at = (time) => judge(whole(claimsAt(time, accepting('2027-03-01'))));
    const [last, after] = [at('2027-03-01T23:59:59Z'), at('2027-03-02T00:00:00Z')];
    expect([standing(last), standing(last, true), standing(after)]).to.eql(['known 0', 'known 1', 'known 1']);
    expect(last.provoked).to.equal(false);
  });

  it('covers no other bug, no other violation, and no script that stopped', () => {
    const histories = [whole(accepting('2999-01-01', OTHER)), struck(VALID).pod(0, 'q').end(60_000), cutShort(VALID)];
    expect(histories.map((entries) => standing(judge(entries)))).to.eql(['known 1', 'fail 1', 'error 2']);
  });
});

describe('an accepted scenario', () => {
  const own = (fields) => ({ accept: [{ scenario: 'mine', reason: 'TICKET-7', until: '2999-01-01', ...fields }] });
  const unmet = (expected) => ({ check: 'ready', passed: false, subject: 'web', expected, observed: 'it is Pending' });
  const begun = (start) => history({ id: 'mine', kubernetes: '1.33.4', ...start }).pod(0, 'p');
  const failing = (start) => begun(start).add(5000, 'assertion', unmet('web to be ready'));
  const verdictOf = (draft, strict) => standing(judge(draft.end(60_000)), strict);

  it('is known and green until its day has passed, unless the run is strict', () => {
    const ended = claimsAt('3000-01-01T00:00:00Z', own());
    const verdicts = [verdictOf(failing(own())), verdictOf(failing(own()), true), verdictOf(failing(ended))];
    expect(verdicts).to.eql(['known 0', 'known 1', 'fail 1']);
  });

  it('covers only its own versions', () => {
    const lists = ['1.32..1.33', '1.33', 'v1.33.4', '1.25.3, 1.33', '1.32', '1.33.5..1.34', '1.30..1.33.3', '1.34'];
    expect(lists.map((kubernetes) => verdictOf(failing(own({ kubernetes }))))).to.eql([
      ...Array(4).fill('known 0'),
      ...Array(4).fill('fail 1'),
    ]);
  });

  it('covers no other scenario, no other failure, no wrong eviction and no finding of a hunt', () => {
    const drafts = [
      failing(own({ scenario: 'other' })),
      failing(own({ failure: 'db to be ready' })),
      failing(own()).add(6000, 'assertion', unmet('db to be ready')),
      failing(own()).evicted(7000, 'p'),
      begun(own()).evicted(7000, 'p'),
      failing({ ...own(), mode: 'hunt' }),
    ];
    expect(drafts.map((draft) => verdictOf(draft))).to.eql(Array(6).fill('fail 1'));
    expect(verdictOf(failing(own({ failure: 'web to be' })))).to.equal('known 0');
  });

  it('is red in a merge that no longer has it, also if the history is lost', () => {
    const { folder } = storeRun([failing(own()).end(60_000)]);
    const status = (claims) => exitStatusOfRun(mergeRuns([folder], { out: scratch(), claims }));
    expect([status({}), status({ accept: [] })]).to.eql([0, 1]);
    rmSync(join(folder, 'histories'), { recursive: true });
    expect([status({}), status({ accept: [] })]).to.eql([0, 1]);
  });

  it('says when it passes, and nothing in a run without it', () => {
    const linesOf = (claims, ...drafts) => {
      const { folder } = storeRun(drafts.map((draft) => draft.end(60_000)));
      return claimLinesOf(mergeRuns([folder], { out: scratch(), claims }));
    };
    expect(linesOf(own(), begun(own())).join()).to.include('It passes now on 1.33.4: remove this acceptance');
    expect(linesOf(own(), failing(own()), begun({ ...own(), kubernetes: '1.34.3' })).join()).to.include(
      'It passes now on 1.34.3: narrow this acceptance',
    );
    expect(linesOf(own(), begun({ ...own(), id: 'other' }))).to.eql([]);
  });
});

describe('a backported fix', () => {
  it('makes its bug a fail, also where it is provoked or hunted, and no other bug', () => {
    const starts = [{}, { provokes: [ID] }, { mode: 'hunt' }].map((start) => ({ ...start, backported: [ID] }));
    const judgements = [...starts, { backported: [OTHER] }].map((start) => judge(whole(start)));
    expect(judgements.map(({ verdict }) => verdict)).to.eql(['fail', 'fail', 'fail', 'known']);
    expect(textsOf(judgements[0].remarks).join()).to.include(`${ID}, but the settings say that its fix was backported`);
  });
});

describe('a merge', () => {
  for (const [what, entries, claims, withHistory, without] of [
    ['keeps a stored acceptance', whole(VALID), {}, 'known 0', 'known 0'],
    ['ends one whose day has passed since', whole(ENDED), {}, 'known 1', 'known 1'],
    ['drops one that the file no longer has', whole(VALID), { accept: [] }, 'known 1', 'known 1'],
    ['takes a new one', whole(), VALID, 'known 0', 'known 1'],
    ['does not let a new one hide a script that stopped', cutShort(), VALID, 'error 2', 'known 1'],
    ['takes a new backport', whole({ provokes: [ID] }), { backported: [ID] }, 'fail 1', 'fail 1'],
    ['keeps a fail', whole({ backported: [ID] }), { backported: [], ...VALID }, 'fail 1', 'fail 1'],
  ]) {
    it(`${what}: ${withHistory}, or ${without} if the history is lost`, () => {
      const { folder } = storeRun([entries]);
      const merged = () => {
        const run = mergeRuns([folder], { out: scratch(), claims });
        return `${run.results[0].verdict} ${exitStatusOfRun(run)}`;
      };
      expect(merged()).to.equal(withHistory);
      rmSync(join(folder, 'histories'), { recursive: true });
      expect(merged()).to.equal(without);
    });
  }
});

describe('the commands that read stored runs', () => {
  const withFile = (claims) => folderWith({ 'evictest.yaml': JSON.stringify(claims) });
  const historyOf = (start) => join(storeRun([whole(start)]).folder, 'histories/0.jsonl');

  it('list the acceptances of the file in every report, also one whose bug was not seen', async () => {
    const cwd = withFile({ accept: [...VALID.accept, ...accepting('2020-01-01', OTHER).accept] });
    const env = { GITHUB_STEP_SUMMARY: join(cwd, 'summary.md') };
    const { all, out, run, exitCode } = await evictest(['judge', historyOf()], { cwd, env });
    const files = [join(out, 'index.html'), join(out, 'junit_scenario.xml'), env.GITHUB_STEP_SUMMARY];
    for (const text of [all, ...files.map((file) => readFileSync(file, 'utf8'))])
      expect(text)
        .to.match(/108982 is accepted until 2999-01-01\S* TICKET.*\(seen in example\)/)
        .and.match(/107543 was accepted only until 2020-01-01.*\(not seen in this run\)/);
    for (const file of files) expect(readFileSync(file, 'utf8')).not.to.include('<123>');
    expect([exitCode, run.results[0].accepted]).to.eql([0, VALID.accept]);
  });

  it('hold a stored acceptance against today', async () => {
    const { all, run, exitCode } = await evictest(['judge', historyOf(VALID), historyOf(ENDED)]);
    expect([exitCode, ...run.results.map((result) => standing(result))], all).to.eql([1, 'known 0', 'known 1']);
  });

  it('fail a real lost eviction of the first release, once its fix is said to be backported', async () => {
    const cwd = withFile({ backported: [OTHER] });
    const { run, exitCode } = await evictest(['report', join(ROOT, 'test/fixtures/format-1/run')], { cwd });
    expect([exitCode, run.backported, ...run.results.map(({ verdict }) => verdict)]).to.eql([
      1,
      [OTHER],
      'pass',
      'fail',
    ]);
  });
});
