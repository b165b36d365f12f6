import { expect } from 'chai';
import { evictest } from '../support/cli.js';
import { lazily } from '../support/experiments.js';
import { argumentsOf, huntAround, withoutEvicts } from '../support/hunt-around.js';
import { DRAIN_LOOP, TIMER_BUGS } from '../support/planted-operator.js';

/** The first trial of a hunt refuses the deletion, and it starts however short the time is. */
const ONE_TRIAL = ['--for', '1s', '--shrink-for', '0', '--control-planes', '1'];

describe('the hunt around a file', () => {
  const cwd = withoutEvicts(TIMER_BUGS['no-retry']);
  const hunt = lazily(() => huntAround(cwd, ONE_TRIAL));

  it('finds a planted bug with no description of the operator, and says what it has left out', async () => {
    const { run, exitCode, all } = await hunt();
    expect(exitCode, all).to.equal(1);
    expect(run.findings.map(({ fault }) => fault)).to.include('refuse delete pods/store-0 of store');
    expect(all).to.match(/leaves: tried 1 of \d\d faults, at 1 of \d+ points of the operator store/);
    expect(all).to.include('not repeated, because --shrink-for had run out');
  });

  it('gives a command that shows the finding again, and that passes once the bug is fixed', async () => {
    const replay = argumentsOf((await hunt()).run.findings[0].replay);
    const [again, fixed] = await Promise.all([evictest(replay, { cwd }), evictest(replay, { cwd: withoutEvicts() })]);
    expect(again.exitCode, again.all).to.equal(1);
    expect(fixed.exitCode, fixed.all).to.equal(0);
  });

  it('says so if an operator is at work and no fault is aimed at it', async () => {
    const { all } = await evictest(['hunt', 'leaves.yaml', ...ONE_TRIAL], { cwd });
    expect(all).to.include('To hunt in one, add --operator store');
  });

  it('sees an eviction that is asked for again after a denial, though the taint is gone', async () => {
    const args = ['run', 'leaves.yaml', '--fault', 'deny evict pods/store-0 of store meanwhile undo'];
    const { results, all } = await evictest(args, { cwd: withoutEvicts(DRAIN_LOOP) });
    expect(
      results.leaves.violations.map(({ kind }) => kind),
      all,
    ).to.eql(['cancelled']);
  });
});
