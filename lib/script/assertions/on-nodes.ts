import { inSeconds } from '../../support/duration.js';
import { formatTaint, parseTaint, sameTaint } from '../../model/kubernetes/taint.js';
import type { TestNode } from '../verbs/node.js';
import { conclude, timeToConverge } from '../runtime/conclude.js';

function taintsNow(node: TestNode): string {
  return `at ${inSeconds(node.runtime.now())} it has ${node.taints.join(', ')}`;
}

export async function taint(node: TestNode, typed: string, inTime?: string): Promise<void> {
  const [{ runtime }, wanted] = [node, parseTaint(typed)];
  const passed = await runtime.until(
    () => node.life.standing.some((interval) => sameTaint(interval.taint, wanted)),
    timeToConverge(runtime, inTime),
  );
  conclude(runtime, {
    check: 'taint',
    passed,
    subject: `node ${node.name}`,
    expected: `to have ${formatTaint(wanted)}`,
    observed: taintsNow(node),
    about: { node: node.name, taint: wanted },
  });
}

export async function keepTaint(node: TestNode, typed: string, duration: string): Promise<void> {
  const [{ runtime }, wanted] = [node, parseTaint(typed)];
  const until = runtime.now() + runtime.ms(duration);
  const lost = await runtime.until(
    () => !node.life.standing.some((interval) => sameTaint(interval.taint, wanted)),
    () => until,
  );
  const expected = `to keep ${formatTaint(wanted)} until ${inSeconds(until)}`;
  conclude(runtime, {
    check: 'keepTaint',
    passed: !lost,
    subject: `node ${node.name}`,
    expected,
    observed: taintsNow(node),
    about: { node: node.name, taint: wanted },
  });
}
