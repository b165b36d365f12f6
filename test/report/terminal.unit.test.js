import { expect } from 'chai';
import picocolors from 'picocolors';
import { explanation, resultLine, summary } from '#lib/report/terminal.js';
import { history } from '../support/history.js';
import { crowd, ended, failing, lostEviction, passing, Script, sweep } from './histories.js';
import { judged, runOf } from './runs.js';

const plain = picocolors.createColors(false);
const explain = (entries) => explanation(judged(entries), entries, plain);
const summarise = (histories, fields) =>
  summary(
    runOf(
      histories.map((entries) => judged(entries)),
      fields,
    ),
    plain,
  );

describe('a result on the terminal', () => {
  it('takes one line, with the name of a known issue', () => {
    expect(resultLine(judged(passing()), plain)).to.match(
      /^✓ untolerated +pass +1\.34\.3 +1\.5 s +1 evicted on time +evicted 20 ms after the deadline$/,
    );
    expect(resultLine(judged(lostEviction()), plain)).to.match(/^▲ lost-eviction +known .*#107543 \(lost eviction\)$/);
  });

  it('marks a known bug that makes the run red as red', () => {
    const result = judged(lostEviction());
    expect(resultLine({ ...result, provoked: false }, plain)).to.match(/^✗ lost-eviction +known/);
    expect(resultLine(result, plain, { strict: true })).to.match(/^✗/);
    expect([false, true].map((strict) => explanation(result, [], plain, strict)[0])).to.eql(['▲', '✗']);
  });

  it('breaks a long line between its words', () => {
    const [{ COLUMNS }, result] = [process.env, { ...judged(passing()), reason: 'a long reason '.repeat(30) }];
    process.env.COLUMNS = '';
    const lines = explanation(result, [], plain).split('\n');
    process.env.COLUMNS = COLUMNS;
    expect(Math.max(...lines.map(({ length }) => length))).to.be.within(100, 120);
    expect(lines.join(' ').match(/a +long +reason/g)).to.have.length(30);
  });

  it('explains the lost eviction with nothing else open', () => {
    const [findings, account, advice] = explain(lostEviction()).split('\n\n');
    expect(findings.split('\n')).to.deep.equal([
      '▲ lost-eviction   never evicted   1.32.3',
      '  expected  pod web-0 (5f2c…) evicted between 4.61 s and 6.61 s, for key1=value1:NoExecute',
      '  observed  still running at 10.70 s',
      '  checked   1 evicted on time, 1 violated',
    ]);
    const words = account.split('\n').map((line) => line.trim().split(/ +/)[1]);
    expect(words).to.deep.equal(['created', 'taint', 'fault', 'evicted', 'event', 'created', 'due', 'overdue']);
    expect(account).to.include('held for 400 ms').and.include('19 ms after its deadline');
    expect(advice).to.include('fixed in 1.33.0').and.not.include('The run is red');
    expect(advice).to.match(/replay +evictest run lost-eviction --kubernetes 1\.32\.3$/);
  });

  it("leaves out the harness's fence, and an assertion that repeats the judge", () => {
    const fence = { key: 'evictest/fence', effect: 'NoSchedule' };
    const claim = { uid: 'u1', outcome: 'evicted', window: { from: 1200, to: 3204 } };
    const script = new Script().add(0, 'node', { node: 'worker-1', taints: [fence], ready: 'True', initial: true });
    const failed = { check: 'evictedAfter', passed: false, subject: 'pod u1', observed: 'not so' };
    script
      .add(3300, 'assertion', { ...failed, expected: 'gone', claim })
      .add(3400, 'assertion', { ...failed, expected: 'ready' });
    const account = explain(script.pod(50, 'u1', 1).taint(200).end(7300)).split('\n\n')[1];
    expect(account).to.include('expected pod u1 ready').and.not.include('u1 gone').and.not.include('fence');
  });

  it('gives only the latest time for a timer that began before the watch', () => {
    const found = () =>
      history({ mode: 'watch' })
        .taint(0, 'a:NoExecute', { initial: true })
        .pod(0, 'p', ['a:NoExecute for 5s'], { initial: true });
    expect(explain(found().end(10_000))).to.include('expected  pod p (p…) evicted before 7.00 s, for a:NoExecute');
    expect(explain(found().evicted(7150, 'p').end(10_000)))
      .to.include('observed  evicted at 7.15 s, at least 2.15 s after its deadline')
      .and.match(/7\.15 +evicted +p \(p…\), at least 2\.15 s after its deadline/);
  });

  it('says why a known issue that nobody provoked is red', () => {
    expect(explain(lostEviction({ provokes: [] }))).to.match(/The run is red.*provokes: kubernetes\/kubernetes#107543/);
  });

  it('shows the one lost pod of 5,000', () => {
    const text = explain(crowd(5000));
    expect(text).to.include('overdue  pod-2500').and.include('4999 other pods not shown');
    expect(text.split('\n')).to.have.length.below(15);
  });

  it('keeps the wrong moment when it cuts a long account', () => {
    const script = new Script().node().pod(50, 'p1', 600);
    for (let turn = 0; turn < 60; turn++) script.taint(100 + turn * 200).untaint(200 + turn * 200);
    const text = explain(script.evict(6150, 'p1').end(20_000));
    expect(text).to.match(/6\.15 +evicted +p1/);
    expect(text.match(/more in the history/g)).to.have.length(2);
    expect(text.split('\n')).to.have.length.below(40);
  });

  it('gives the whole reason of an error, and the step file of a finding, even with no history', () => {
    const result = { ...judged(ended('error', 'it threw\n  at mine.ts:4')), steps: 'findings/one.yaml' };
    expect(explanation(result, [], plain))
      .to.include('at mine.ts:4')
      .and.include('steps     findings/one.yaml');
  });

  it('lets no control character through', () => {
    const noisy = 'a\u001b[2J\u001b]0;title\u0007\r\u009b\u202eb';
    const entries = failing({ id: noisy, kubernetes: noisy, replay: noisy }, noisy);
    const texts = [
      explain(entries),
      resultLine(judged(entries), plain),
      summarise([entries, passing()], { errors: [noisy] }),
    ];
    for (const text of texts) expect(text.replaceAll('\n', '')).not.to.match(/[\p{Cc}\u202e]/u);
  });
});

describe('the summary on the terminal', () => {
  it('has no grid for one version run once', () => {
    expect(summarise([passing()])).to.equal('1 pass in 12.0 s');
  });

  it('draws a grid with versions in order and failures on top', () => {
    const text = summarise([passing({ id: 'a', kubernetes: '1.9.0' }), passing({ id: 'a' }), failing({ id: 'z' })]);
    expect(text.split('\n').slice(0, 3)).to.deep.equal([
      '      1.9.0    1.34.3',
      '  z   ·        ✗ fail',
      '  a   ✓ pass   ✓ pass',
    ]);
  });

  it('gives rates over repeats', () => {
    const text = summarise([passing(), failing(), passing(), passing()]);
    expect(text).to.include('✗ fail 1/4').and.include('3 pass, 1 fail');
  });

  it('gives a remark once, though its figures differ', () => {
    const noted = (ms) => passing().toSpliced(1, 0, { type: 'note', at: 1, text: `It took ${ms} ms.` });
    expect(summarise([noted(5), noted(7)]).match(/It took/g)).to.have.length(1);
  });

  it('keeps remarks on two workloads apart beside a grid, and joins those that differ in a time', () => {
    const remarked = (kubernetes, ...texts) => ({
      ...judged(passing({ kubernetes, suite: 'custom' })),
      remarks: texts.map((text) => ({ text, ofWorkload: true })),
    });
    const results = [
      remarked('1.32.3', 'web-1 waited 1.5 s', 'web-2 waited 1.5 s'),
      remarked('1.34.3', 'web-1 waited 2 s'),
    ];
    expect(summary(runOf(results), plain).match(/web-\d/g)).to.eql(['web-1', 'web-2']);
  });

  it('gives a measurement for each version', () => {
    const text = summarise([sweep(), sweep({ kubernetes: '1.32.3' })]);
    expect(text).to.match(/on 1\.32\.3: Of 12 untaints.*\n.*on 1\.34\.3: Of 12 untaints/);
  });

  it('ends with known issues, errors and an interruption', () => {
    const text = summarise([lostEviction()], { errors: ['etcd died'], interrupted: true });
    expect(text)
      .to.match(/known on 1\.32\.3: .*fixed in 1\.33\.0/)
      .and.include('etcd died')
      .and.include('interrupted');
  });
});
