import { DISRUPTIONS, keyOf, type Problem, type Unknown } from '../../../history/rehearsal.js';
import type { Session } from '../../../run/session.js';
import { firstFew } from '../../../support/first-few.js';
import { type Member, serves } from '../copy/copy.js';
import { unknownOf } from '../copy/make-copy.js';
import type { Question } from '../question.js';
import type { Answer } from '../rehearsal.js';
import { hasZones } from '../trials/plan.js';
import { type Origin, writeStepFiles } from './step-files.js';

/** Puts an answer into the run's results. */
export function record({ run, folder }: Session, answer: Answer, question: Question, origin: Origin): void {
  const { copy, tried, findings } = answer;
  const { isAbout, acceptanceOf, taints } = question;
  const steps = writeStepFiles(folder, copy, findings, origin);
  const elsewhere = new Set(copy.members.filter((member) => !isAbout(member)).map(keyOf));
  run.results.push(...tried.map(({ result }) => result));
  run.problems = findings.map((finding): Problem => {
    const { member, disruption, outcome, reason, downSeconds, stillDown, trial } = finding;
    const { namespace, kind, name, place } = member;
    const rest = { stillDown, trial: trial.id, steps: steps.get(finding), accepted: acceptanceOf(keyOf(member)) };
    return { namespace, kind, name, ...place, disruption, outcome, cause: reason.words, downSeconds, ...rest };
  });
  const disruptions = DISRUPTIONS.map((disruption) => ({
    disruption,
    trials: tried.flatMap(({ trial }) => (trial.disruptions.includes(disruption) ? trial.id : [])),
  })).filter(({ trials }) => trials.length > 0);
  run.unknown = [...answer.unknown, ...unproved(answer)]
    .filter(
      (one) =>
        !elsewhere.has(keyOf(one)) &&
        disruptions.some(({ disruption }) => (one.disruption ?? disruption) === disruption),
    )
    .map((one) => ({ ...one, accepted: acceptanceOf(keyOf(one)) }));

  const named = (members: readonly Member[]) =>
    firstFew([...new Set(members.filter(isAbout).map((one) => `${one.namespace}/${one.name}`))]);
  const awaiting = named(tried.flatMap(({ outcome }) => outcome?.awaiting ?? []));
  const unready = named(copy.members.filter(({ seats }) => seats.some(({ isUnready }) => isUnready)));
  const remarks = [
    ...copy.remarks,
    ...(tried[0]?.result.remarks ?? []).flatMap(({ text, ofWorkload }) => (ofWorkload ? text : [])),
    taints.length === 0 &&
      !hasZones(copy) &&
      'The loss of a zone was not tried, as the nodes are not in two zones or more.',
    unready && `Some pods were not ready to begin with: ${unready}.`,
    awaiting && `These StatefulSets serve on with fewer pods until a lost node is back or is deleted: ${awaiting}.`,
  ];
  const workloads = copy.members
    .filter((one) => isAbout(one) && serves(one))
    .map(({ namespace, kind, name }) => ({ namespace, kind, name }));
  run.rehearsed = { workloads, disruptions, remarks: remarks.flatMap((text) => text || []) };
}

/** The workloads that would get no line, where the copy cannot show that they are healthy. */
function unproved({ copy: { members, whyKinder }, findings, unknown }: Answer): Unknown[] {
  if (!whyKinder) return [];
  const named = new Set([...findings.map(({ member }) => member), ...unknown].map(keyOf));
  return members
    .filter((member) => serves(member) && member.kind !== 'DaemonSet' && !named.has(keyOf(member)))
    .map((member) => unknownOf(member, whyKinder));
}
