import { inSeconds } from '../../model/duration.js';
import { formatTaint, parseTaint, sameTaint } from '../../model/taint.js';
import type { TestNode } from '../node.js';
import { conclude, timeToConverge } from './conclude.js';

function taintsNow(node: TestNode): string {
  return `at ${inSeconds(node.stage.now())} it has ${node.taints.join(', ')}`;
}

export async function taint(node: TestNode, typed: string, inTime?: string): Promise<void> {
  const [{ stage }, wanted] = [node, parseTaint(typed)];
  const passed = await stage.until(
    () => node.life.standing.some((spell) => sameTaint(spell.taint, wanted)),
    timeToConverge(stage, inTime),
  );
  conclude(stage, {
    check: 'taint',
    passed,
    subject: `node ${node.name}`,
    expected: `to have ${formatTaint(wanted)}`,
    observed: taintsNow(node),
  });
}

export async function keepTaint(node: TestNode, typed: string, duration: string): Promise<void> {
  const [{ stage }, wanted] = [node, parseTaint(typed)];
  const until = stage.now() + stage.ms(duration);
  const lost = await stage.until(
    () => !node.life.standing.some((spell) => sameTaint(spell.taint, wanted)),
    () => until,
  );
  const expected = `to keep ${formatTaint(wanted)} until ${inSeconds(until)}`;
  conclude(stage, {
    check: 'keepTaint',
    passed: !lost,
    subject: `node ${node.name}`,
    expected,
    observed: taintsNow(node),
  });
}
