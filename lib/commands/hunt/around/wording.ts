import type { Covered } from '../../../history/results.js';
import type { Timeline } from '../../../model/history/timeline.js';
import { counted } from '../../../report/wording.js';
import type { Scenario } from '../../../script/scenario.js';
import { firstFew } from '../../../support/first-few.js';

export function programOf(operator?: string): string {
  return operator === undefined ? "Kubernetes' eviction controllers" : `the operator ${operator}`;
}

export function whyNoPoint({ id, observed }: Scenario, [first]: readonly Timeline[]): string {
  const others = (first?.start.operators ?? []).filter(({ name }) => name !== observed?.operator);
  const advice = others[0]
    ? `To hunt in an operator, add --operator ${others[0].name}`
    : 'Hunt around a file in which it has something to do';
  return `${id} has no point for a fault: no write of ${programOf(observed?.operator)} was seen, and no event to act on. ${advice}.`;
}

export function totalOf({ points }: Covered, count: 'trials' | 'tried'): number {
  return points.reduce((sum, point) => sum + point[count], 0);
}

/** What was tried around one scenario, and what was not. */
export function coverageLines(covered: Covered): string[] {
  const { id, operator, points, neverFired, irregular } = covered;
  const untried = points.filter(({ trials, tried }) => trials > 0 && tried === 0).map(({ name }) => name);
  const reached = points.filter(({ tried }) => tried > 0).length;
  const listed = (title: string, names: string[]) => (names.length > 0 ? [`  ${title}: ${firstFew(names)}`] : []);
  return [
    `${id}: tried ${totalOf(covered, 'tried')} of ${counted(totalOf(covered, 'trials'), 'fault')}, at ${reached} of ${counted(points.length, 'point')} of ${programOf(operator)}`,
    ...listed('points not tried', untried),
    ...listed('faults that never fired', neverFired),
    ...listed('left out, because only one clean run had them', irregular),
  ];
}
