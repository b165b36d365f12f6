import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { readResults, type StoredRun } from '../../history/read-results.js';
import { type Result, RESULTS_FORMAT, type RunResults } from '../../history/results.js';
import { acceptancesFor, claimsAt, claimsOfAll, type VendorClaims } from '../../model/claims.js';
import { judge } from '../../model/judge.js';
import { returnOf } from '../../model/remarks.js';
import { groupBy } from '../../support/group-by.js';
import { InputError, messageOf } from '../../support/input-error.js';
import { changesIn, missingFrom, type Report } from '../changes.js';
import { historyOf } from '../histories.js';
import { counted } from '../wording.js';
import { copyEvidence, isInside } from './evidence.js';
import { mergeRehearsals } from './rehearsals.js';

export interface MergeOptions {
  out: string;
  /** Runs to compare with. Their verdicts do not count. */
  earlier?: string[];
  /** How many runs there should be. Nothing else shows that all shards of a version are lost. */
  expect?: number;
  strict?: boolean;
  /** Of the settings file. Without one, each result keeps those of its run. */
  claims?: VendorClaims;
  /** Called when all input has been read, before anything is written. */
  makeRoom?: () => void;
}

function errorsOf({ folder, run }: Part): string[] {
  if (!run) return [`${folder} has no results.json: that run was killed before it could write one.`];
  const cutShort =
    run.interrupted && run.command !== 'report' ? ['it was interrupted, so its results are incomplete.'] : [];
  return [...run.errors, ...cutShort].map((error) => `${folder}: ${error}`);
}

function refuseOverwrite(parts: Part[], out: string): void {
  if (!existsSync(out)) return;
  const target = realpathSync(out);
  for (const { folder } of parts) {
    const source = realpathSync(folder);
    if (source === target || isInside(join(target, 'runs'), source)) {
      throw new InputError(`--out ${out} would overwrite the run in ${folder}. Choose another folder.`);
    }
  }
}

/** Joins runs into one, and copies their evidence into `out`. All input is read before anything is written. */
export function mergeRuns(
  paths: readonly string[],
  { out, earlier = [], expect = 0, strict = false, claims = {}, makeRoom }: MergeOptions,
): Report {
  const [parts, past] = [findRuns(paths, out), findRuns(earlier, out)];
  refuseOverwrite([...parts, ...past], out);
  makeRoom?.();

  const runs = parts.flatMap(({ run }) => run ?? []);
  const today = new Date().toISOString();
  const copied = parts.map(({ folder, run }, index) => {
    const stem = `runs/${index + 1}-${basename(resolve(folder))
      .replace(/[^\w.-]/g, '_')
      .slice(0, 100)}`;
    let place = stem;
    for (let count = 2; existsSync(join(out, place)); count += 1) place = `${stem}-${count}`;
    return copyEvidence(folder, run, out, place);
  });
  const results = copied.flatMap((run) => run.results).map((result) => underClaims(result, out, today, claims));
  const sources = runs.flatMap((run) => run.sources ?? []);
  const before = past.flatMap(({ run }) => run?.results ?? []);
  const missing = missingFrom(results, before);
  const compared = [...new Set([...before, ...results].map(({ runStartedAt }) => runStartedAt))].sort();
  const tooFew =
    parts.length < expect
      ? [`Expected ${counted(expect, 'run')} and found ${parts.length}: a job left no results.`]
      : [];

  return {
    format: RESULTS_FORMAT,
    command: 'report',
    startedAt:
      runs
        .map(({ startedAt }) => startedAt)
        .sort()
        .at(-1) ?? today,
    seconds: Math.round(runs.reduce((sum, { seconds }) => sum + seconds, 0) * 100) / 100,
    strict: strict || runs.some((run) => run.strict),
    shard: null,
    interrupted: runs.some(({ interrupted }) => interrupted),
    errors: [...missingShards(runs), ...tooFew, ...parts.flatMap(errorsOf)],
    sources: [...new Map(sources.map((source) => [JSON.stringify(source), source])).values()],
    inputs: copied.flatMap(({ inputs }) => inputs),
    findings: copied.flatMap(({ findings }) => findings),
    ...(runs.some(({ covered }) => covered) && { covered: runs.flatMap(({ covered = [] }) => covered) }),
    ...mergeRehearsals(copied, today, claims),
    ...claimsAt(today, claimsOfAll(runs), claims),
    changes: changesIn(results, before),
    ...(compared.length > 1 && { compared }),
    ...(missing.length > 0 && { missing }),
    results,
  };
}

/** CI servers unpack each job's artifact into a folder of its own, sometimes inside another. */
const MOST_DEPTH = 3;
/** A later command of a job that has one folder for its artifacts. */
const LATER_RUN = /^(run|hunt|watch|judge|explain|rehearse)-\d+$/;

interface Part {
  /** As the user would spell it. */
  folder: string;
  /** Absent if the run was killed before it wrote its results. */
  run?: StoredRun;
}

function search(folder: string, skip: string | undefined, depth: number): Part[] {
  if (depth > 0 && realpathSync(folder) === skip) return [];
  const run = existsSync(join(folder, 'results.json')) ? readResults(join(folder, 'results.json')) : undefined;
  const isRun = run !== undefined || existsSync(join(folder, 'histories'));
  const isWanted = (name: string) =>
    isRun ? LATER_RUN.test(name) : depth < MOST_DEPTH && name !== 'node_modules' && !name.startsWith('.');
  const below = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && isWanted(entry.name))
    .flatMap(({ name }) => search(join(folder, name), skip, depth + 1));
  return isRun ? [{ folder, run }, ...below] : below;
}

function partsAt(path: string, skip: string | undefined): Part[] {
  try {
    return statSync(path).isDirectory() ? search(path, skip, 0) : [{ folder: dirname(path), run: readResults(path) }];
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(`${path}: cannot read this folder: ${messageOf(error)}. Name the folder that a run wrote.`);
  }
}

/** The runs in or below these folders, each once. What an earlier merge left in `out` is not among them. */
function findRuns(paths: readonly string[], out: string): Part[] {
  const skip = existsSync(out) ? realpathSync(out) : undefined;
  const parts = paths.flatMap((path) => {
    const found = partsAt(path, skip);
    if (found.length > 0) return found;
    throw new InputError(
      `${path}: there is no results.json in it, or up to ${MOST_DEPTH} folders down. Name the folder that a run wrote.`,
    );
  });
  return [...new Map(parts.map((part) => [realpathSync(part.folder), part])).values()];
}

/** Each version must have every shard, and over several nights each shard equally often. */
function missingShards(runs: readonly RunResults[]): string[] {
  const pieces = runs.flatMap(({ shard, results }) => {
    const versions = [...new Set(results.map(({ cluster, kubernetes }) => `${cluster} ${kubernetes}`))];
    return shard ? (versions.length > 0 ? versions : ['']).map((version) => ({ ...shard, version })) : [];
  });
  // A shard that had nothing to run does not say which version it was for.
  const empty = pieces.filter(({ version }) => version === '');
  const named = pieces.filter(({ version }) => version !== '');

  return [...groupBy(named, ({ version, count }) => `${version} ${count}`).values()].flatMap((present) => {
    const { version, count } = present[0];
    const times = Array.from(
      { length: count },
      (_, offset) => present.filter(({ index }) => index === offset + 1).length,
    );
    const most = Math.max(...times);
    return times.flatMap((seen, offset) => {
      const lacking = most - seen - empty.filter((piece) => piece.count === count && piece.index === offset + 1).length;
      const where = most > 1 ? ` from ${lacking} of ${most} runs` : '';
      return lacking > 0
        ? `Shard ${offset + 1}/${count} of ${version} is missing${where}, so its scenarios are not in this report.`
        : [];
    });
  });
}

/**
 * A stored result as it stands at `time`, under the claims of the settings file. If that changes anything, its history
 * is judged again: only the history shows whether an accepted bug was all that went wrong.
 */
function underClaims<Stored extends Result>(result: Stored, folder: string, time: string, newer: VendorClaims): Stored {
  const claims = claimsAt(time, { accept: result.accepted }, newer);
  const accepted = acceptancesFor(result, claims);
  const returned = claims.backported?.filter((id) => result.violations.some(({ knownIssue }) => knownIssue === id));
  if (!returned?.length && isDeepStrictEqual(accepted, result.accepted ?? [])) return result;
  if (result.verdict === 'fail') return { ...result, accepted };

  const [start, ...rest] = historyOf(folder, result);
  if (start?.type === 'start')
    return { ...result, accepted: undefined, ...judge([{ ...start, accept: [], ...claims }, ...rest]) };

  const text = returned?.length
    ? returned.map(returnOf).join(' ')
    : 'Its history is missing, so it could not be judged again, and no acceptance counts for it.';
  return {
    ...result,
    ...(returned?.length && { verdict: 'fail', reason: null, knownIssue: null, provoked: false }),
    accepted: accepted.filter(({ expired }) => expired),
    remarks: [...result.remarks, { text }],
  };
}
