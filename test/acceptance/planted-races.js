// Does a known bug hide a new one? Runs the races suite with each planted fault, and once with none.
// Usage: node planted-races.js [--kubernetes VERSION] [FAULT...]
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { FAULTS } from '../support/planted-faults.js';
import { resultsWith } from '../support/planted-races.js';

/**
 * The core suite must catch these. No race has a toleration or a taint that the first three change, and the real
 * controller ignores the second taints of the races too (#108982).
 */
const CAUGHT_BY_CORE = ['zero-is-forever', 'value-ignored', 'noschedule-evicts', 'second-taint-unseen'];
const LAG_BUDGET_MS = 2000;

const { values, positionals } = parseArgs({ options: { kubernetes: { type: 'string' } }, allowPositionals: true });
const faults = positionals.length > 0 ? positionals : Object.keys(FAULTS);
const unknown = faults.find((fault) => !Object.hasOwn(FAULTS, fault));
if (unknown) {
  console.error(`There is no fault "${unknown}". The faults are: ${Object.keys(FAULTS).join(', ')}.`);
  process.exit(2);
}

const runSuite = (suite, fault) => resultsWith(fault, ['--suite', suite], values.kubernetes);

const idsWith = (wanted, results) => results.filter(({ verdict }) => verdict === wanted).map(({ id }) => id);

/** How long before this moment the script last acted, or a fault ended. Two runs can be compared by that. */
function sinceLastStep(history, atMs) {
  const entries = readFileSync(history, 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  return atMs - entries.findLast(({ type, state, at }) => at < atMs && (type === 'action' || state === 'ended')).at;
}

/** The first violation of each kind that a `known` verdict excuses, with the time of the eviction if there was one. */
function excusedIn(results) {
  const excused = new Map();
  for (const { id, violations, evictions, history } of results.filter(({ verdict }) => verdict === 'known')) {
    for (const { kind, knownIssue, uid } of violations) {
      const key = `${id}: ${kind} (${knownIssue})`;
      const eviction = evictions.find((one) => one.uid === uid);
      if (!excused.has(key)) excused.set(key, eviction ? sinceLastStep(history, eviction.atMs) : 0);
    }
  }
  return excused;
}

function print(title, results) {
  console.log(`${title}: ${idsWith('pass', results).length} of ${results.length} pass`);
  for (const verdict of ['fail', 'known', 'inconclusive', 'error']) {
    const ids = idsWith(verdict, results);
    if (ids.length > 0) console.log(`  ${verdict.padEnd(12)}  ${ids.join(', ')}`);
  }
}

function reject(reason) {
  console.log(`  WRONG: ${reason}`);
  process.exitCode = 1;
}

const baseline = await runSuite('races');
print('No fault', baseline);
if (baseline.some(({ verdict }) => ['fail', 'inconclusive', 'error'].includes(verdict))) {
  reject('the real controller must give only pass and known, or the comparisons below are not complete');
}

const real = excusedIn(baseline);
for (const fault of faults) {
  let results = await runSuite('races', fault);
  print(fault, results);
  for (const [what, afterMs] of excusedIn(results)) {
    const shiftMs = afterMs - real.get(what);
    if (!real.has(what)) reject(`known, but the real controller does not do this: ${what}`);
    else if (Math.abs(shiftMs) > LAG_BUDGET_MS)
      reject(`known, but ${(shiftMs / 1000).toFixed(1)} s from when the real controller does it: ${what}`);
  }
  if (CAUGHT_BY_CORE.includes(fault)) print(`${fault}, core suite`, (results = await runSuite('core', fault)));
  if (idsWith('fail', results).length === 0) reject('no scenario fails');
}
