// What the hunt around a file must achieve in the example operator, with its `evicts` removed. It takes about two hours.
// Usage: node test/acceptance/around.js [BUG | correct]...
import { expect } from 'chai';
import { keepAsEvidence } from '../bench/evidence.js';
import { evictest } from '../support/cli.js';
import { argumentsOf, huntAround, withoutEvicts } from '../support/hunt-around.js';
import { TIMER_BUGS } from '../support/planted-operator.js';

const TRIALS = 2000;
/** It shows only as an early eviction after a retaint, and nothing but `evicts` says what is early. */
const NEEDS_EVICTS = ['old-start-kept'];

async function findsBug(bug) {
  const cwd = withoutEvicts(TIMER_BUGS[bug]);
  const { run, exitCode, all } = await huntAround(cwd);
  expect(exitCode, all).to.equal(1);
  expect(run.findings, all).to.not.have.length(0);
  for (const { cause, replay } of run.findings) {
    const again = await evictest([...argumentsOf(replay), '--repeat', '20'], { cwd });
    const shown = again.run.results.filter(({ verdict }) => verdict === 'fail').length;
    console.log(`${bug}: ${cause}, shown again ${shown} times of 20 by ${replay}`);
    expect(shown).to.be.at.least(19);
    const fixed = await evictest(argumentsOf(replay), { cwd: withoutEvicts() });
    expect(fixed.exitCode, fixed.all).to.equal(0);
  }
}

async function raisesNoAlarm() {
  for (let count = 0; count < TRIALS;) {
    const { trials, exitCode, all, out } = await huntAround(withoutEvicts());
    if (exitCode !== 0) keepAsEvidence(out);
    expect(exitCode, all).to.equal(0);
    console.log(`correct: ${(count += trials.length)} trials have passed`);
  }
}

const bugs = Object.keys(TIMER_BUGS).filter((bug) => !NEEDS_EVICTS.includes(bug));
for (const name of process.argv.length > 2 ? process.argv.slice(2) : [...bugs, 'correct']) {
  if (name !== 'correct' && !TIMER_BUGS[name]) throw new Error(`There is no bug ${name} to plant.`);
  await (name === 'correct' ? raisesNoAlarm() : findsBug(name)).catch((error) => {
    console.log(`FAILED ${name}: ${error.message}`);
    process.exitCode = 1;
  });
}
