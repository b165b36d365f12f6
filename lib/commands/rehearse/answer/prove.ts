import { type Disruption, type Fix, isOpen, keyOf } from '../../../history/rehearsal.js';
import { patchText } from '../../../report/problems/wording.js';
import type { Copy, Member } from '../copy/copy.js';
import type { Question } from '../question.js';
import { type Answer, doubtsOf, isConclusive } from '../rehearsal.js';
import type { Finding } from '../trials/trial.js';
import { fixesFor } from './fixes.js';
import { save } from './save.js';

interface Means {
  /** The run's output folder. */
  folder: string;
  version: string;
  again: (question: Question, copy: Copy, only: Disruption[]) => Promise<Answer>;
}

/** The fix for each of the answer's findings, in their order. It runs the trials again with all of them. */
export async function provedFixes(
  { copy, findings }: Answer,
  question: Question,
  means: Means,
): Promise<(Fix | undefined)[]> {
  const open = findings.filter(({ member }) => isOpen({ accepted: question.acceptanceOf(keyOf(member)) }));
  const { copy: fixed, patches } = fixesFor(copy, open, means.version);
  if (patches.size === 0) return [];
  const isAbout = (member: Member) => patches.has(keyOf(member));
  const disruptions = open.flatMap(({ member, disruption }) => (isAbout(member) ? disruption : []));
  const again = await means.again({ ...question, isAbout }, fixed, disruptions);
  const saved = new Map(
    [...patches].map(([key, fix]) => [
      key,
      { ...fix, file: save(means.folder, 'fixes', key, `${fix.advice}.`, patchText(fix)) },
    ]),
  );
  return findings.map((finding) => {
    const fix = saved.get(keyOf(finding.member));
    return fix && { ...fix, proved: isGone(finding, again) };
  });
}

function isGone({ member, disruption }: Finding, { tried, findings, unknown }: Answer): boolean {
  const own = tried.filter(({ trial }) => trial.disruptions.includes(disruption));
  const remains = findings.some((one) => keyOf(one.member) === keyOf(member) && one.disruption === disruption);
  return own.length > 0 && own.every(isConclusive) && !remains && !doubtsOf(unknown)({ member, disruption });
}
