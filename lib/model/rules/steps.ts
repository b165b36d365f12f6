import { parseFault } from '../faults/single-fault.js';
import type { Check, Rule } from './rule.js';
import { takeOverOf } from './trials/program.js';

/** The scenario took place as it was written. It has a check only where it did not. */
export const stepRule: Rule = (timeline, earlier) => {
  const { faults, misses, end, now } = timeline;
  const checks: Check[] = [];
  const violated = earlier.filter(({ status }) => status === 'violated');
  for (const { firedAt, kind, target, aim, name, failure, meanwhile } of faults.values()) {
    if (name !== undefined) {
      const isChanged = !parseFault(name).meanwhile || meanwhile?.to !== undefined;
      const what = firedAt === undefined ? 'never fired' : 'was not carried out';
      if (firedAt === undefined || !isChanged)
        checks.push({
          status: 'unobserved',
          at: now,
          reason: `the fault ${what}: ${name}${failure ? `. ${failure}` : ''}`,
        });
      continue;
    }
    // A fault waits for a call, and a violation may be why that call never came. So may a trial that undid its trigger.
    const explained = violated.some(
      ({ pod }) =>
        aim.resource !== 'pods' || (pod?.name === aim.name && pod?.namespace === (aim.namespace ?? pod?.namespace)),
    );
    if (firedAt === undefined && !explained && !takeOverOf(timeline))
      checks.push({ status: 'unobserved', at: now, reason: `the fault never fired: ${kind}, ${target}` });
  }
  for (const { at, reason } of misses) checks.push({ status: 'unobserved', at, reason });
  if (!end) checks.push({ status: 'unobserved', at: now, reason: 'the history breaks off before its end' });
  if (end?.outcome === 'interrupted') checks.push({ status: 'unobserved', at: now, reason: 'interrupted' });
  return checks;
};
