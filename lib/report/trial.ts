import type { CallLife } from '../model/history/lives.js';
import { firedFaultsOf, isProgram, stableWriteOf, writesOf } from '../model/rules/trials/program.js';
import type { Happening } from './disruptions.js';
import type { Focus } from './focus.js';
import { describeKind } from './wording.js';

/** What a clean run or a trial shows besides its pods and nodes: the program's writes, what it was told, and what was wrong. */
export function happeningsOfTrial({ timeline, breaches }: Focus): Happening[] {
  const { trial } = timeline.start;
  if (!trial) return [];
  const [fault] = firedFaultsOf(timeline);
  const told = timeline.told.filter(
    ({ by, at, name, change }) =>
      isProgram(by, timeline) &&
      at >= (fault?.firedAt ?? Infinity) &&
      (change.endsWith('tainted') || (name === fault?.aim.name && change !== 'status' && change !== 'listed')),
  );
  const calls: (Happening & { words: string; count: number })[] = [];
  for (const call of trial.operator === undefined ? [] : writesOf(timeline)) {
    const [words, last] = [`${stableWriteOf(call, timeline)}${outcomeOf(call)}`, calls.at(-1)];
    // A loop that tries again gets one line, unless it was told something in between.
    if (last?.words === words && !told.some(({ at }) => last.at < at && at < call.at))
      last.text = `${words}, ${(last.count += 1)} times until ${timeline.clock(call.at)}`;
    else calls.push({ at: call.at, word: 'call', text: words, words, count: 1 });
  }
  return [
    ...calls,
    ...told.map(({ at, change, resource, name }) => ({ at, word: 'told', text: `${change} ${resource}/${name}` })),
    ...breaches.map((one) => ({ at: one.atMs, word: 'wrong', text: describeKind({ ...one, about: '' }), wrong: true })),
  ];
}

function outcomeOf({ status, replyLost }: CallLife): string {
  if (replyLost) return ', and its reply was lost';
  return status === undefined ? ', with no reply' : status >= 300 ? `, refused with ${status}` : '';
}
