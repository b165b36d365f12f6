import { type Disruption, DISRUPTIONS, isOpen, keyOf, OUTCOMES, type Unknown } from '../../history/rehearsal.js';
import { replicasOf } from '../../input/pod-spec.js';
import { groupBy } from '../../support/group-by.js';
import { InputError } from '../../support/input-error.js';
import type { Copy, Member } from './copy/copy.js';
import { unknownOf } from './copy/make-copy.js';
import type { Question } from './question.js';
import type { Bench, Tried } from './trials/bench.js';
import { followUps, INSTALL, trialsFor } from './trials/plan.js';
import { isUnclear } from './trials/reasons.js';
import type { Finding, Trial } from './trials/trial.js';

export interface Answer {
  /** With a seat for every pod. */
  copy: Copy;
  tried: Tried[];
  /** The worst of each workload and disruption, and the worst of those first. */
  findings: Finding[];
  unknown: Unknown[];
}

/** Tries a copy under each disruption. It says how far it is through `onProgress`. */
export class Rehearsal {
  #counts = { done: 0, all: 0 };

  constructor(
    private readonly bench: Bench,
    private readonly question: Question,
    private readonly onProgress: (counts: { done: number; all: number }) => void,
  ) {}

  /** With `only`, it leaves out the trials that are of none of these disruptions. */
  async run(given: Copy, only?: Disruption[]): Promise<Answer> {
    const { nodes, taints, isAbout } = this.question;
    this.#counts = { done: 0, all: 0 };
    const copy = await this.#seated(given);
    const planned = trialsFor(copy, nodes, taints, copy.members.filter(isAbout));
    const tried = await this.#tryAll(
      copy,
      planned.filter(({ disruptions }) => disruptions.some((one) => only?.includes(one) ?? true)),
    );

    const found = new Set(
      findingsIn(tried).flatMap(({ member, disruption }) => (disruption === 'node-loss' ? keyOf(member) : [])),
    );
    const suspects = tried.flatMap(({ trial, outcome }) =>
      (outcome?.suspects ?? []).map((harm) => ({ harm, lost: trial.nodes })),
    );
    const { trials, untried } = followUps(
      copy,
      suspects.filter(({ harm: { member } }) => isAbout(member) && !found.has(keyOf(member))),
    );
    tried.push(...(await this.#tryAll(copy, trials)));

    const unclear = findingsIn(tried).filter(({ reason }) => isUnclear(reason));
    const all = [
      ...copy.unknown,
      ...tried.flatMap(({ outcome }) => outcome?.unknown ?? []),
      ...unclear.map(({ member, reason, disruption }) =>
        unknownOf(member, `it did not come to rest: ${reason.words}`, disruption),
      ),
      ...untried.map((member) =>
        unknownOf(
          member,
          'the loss of several nodes harms it, and too many nodes differ to try each. Name some with --node-selector',
          'node-loss',
        ),
      ),
    ];
    const unknown = [...groupBy(all, (one) => `${keyOf(one)} ${one.disruption ?? ''}`).values()].map(
      ([first]) => first,
    );
    const isDoubted = doubtsOf(unknown);
    const known = findingsIn(tried).filter((finding) => isAbout(finding.member) && !isDoubted(finding));
    const findings = [
      ...groupBy(known.sort(worstFirst), ({ member, disruption }) => `${keyOf(member)} ${disruption}`).values(),
    ];
    return { copy, tried, findings: findings.map(([worst]) => worst), unknown };
  }

  /** The scheduler places the pods of manifests once, so that every trial has the same start. */
  async #seated(copy: Copy): Promise<Copy> {
    const lacksSeats = ({ kind, seats, object, isStored }: Member) =>
      kind !== 'DaemonSet' && (isStored ? seats.length === 0 : seats.length < Number(replicasOf(object)));
    if (!copy.members.some(lacksSeats)) return copy;
    const [{ result, outcome }] = (await this.#tryAll(copy, [INSTALL])) as [Tried];
    if (!outcome)
      throw new InputError(`The copy could not be installed: ${result.reason ?? result.violations[0]?.message ?? ''}`);
    this.bench.discard(result);
    return { ...copy, members: outcome.members, unknown: [...copy.unknown, ...outcome.unknown] };
  }

  async #tryAll(copy: Copy, trials: readonly Trial[]): Promise<Tried[]> {
    const [{ isAbout, acceptanceOf }, counts] = [this.question, this.#counts];
    const isDoubted = doubtsOf(copy.unknown);
    const fails = (finding: Finding, unknown: readonly Unknown[]) =>
      isAbout(finding.member) &&
      isOpen({ accepted: acceptanceOf(keyOf(finding.member)) }) &&
      !isUnclear(finding.reason) &&
      !isDoubted(finding) &&
      !doubtsOf(unknown)(finding);
    counts.all += trials.length;
    this.onProgress(counts);
    const settled = await Promise.allSettled(
      trials.map(async (trial) => {
        const tried = await this.bench.run(copy, trial, fails);
        counts.done += 1;
        this.onProgress(counts);
        return tried;
      }),
    );
    return settled.map((one) => {
      if (one.status === 'rejected') throw one.reason;
      return one.value;
    });
  }
}

/** Whether a trial can be believed. */
export function isConclusive({ result, outcome }: Tried): boolean {
  return !!outcome && result.verdict !== 'inconclusive' && result.verdict !== 'error';
}

function findingsIn(tried: readonly Tried[]): Finding[] {
  return tried.filter(isConclusive).flatMap(({ outcome }) => outcome?.findings ?? []);
}

export function doubtsOf(unknown: readonly Unknown[]): (finding: Pick<Finding, 'member' | 'disruption'>) => boolean {
  const keys = new Set(unknown.map((one) => `${keyOf(one)} ${one.disruption ?? ''}`));
  return ({ member, disruption }) => keys.has(`${keyOf(member)} `) || keys.has(`${keyOf(member)} ${disruption}`);
}

function worstFirst(a: Finding, b: Finding): number {
  const rankOf = ({ outcome, stillDown }: Finding) => (stillDown ? -1 : OUTCOMES.indexOf(outcome));
  return (
    rankOf(a) - rankOf(b) ||
    Math.round(b.downSeconds / 10) - Math.round(a.downSeconds / 10) ||
    keyOf(a.member).localeCompare(keyOf(b.member)) ||
    DISRUPTIONS.indexOf(a.disruption) - DISRUPTIONS.indexOf(b.disruption)
  );
}
