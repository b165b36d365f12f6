import { existsSync, realpathSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { RESULTS_FORMAT } from '../../history/results.js';
import { claimsAt, claimsOfAll, type VendorClaims } from '../../model/claims.js';
import { InputError } from '../../support/input-error.js';
import { changesIn, type Report } from '../changes.js';
import { counted } from '../wording.js';
import { copyEvidence, isInside } from './evidence.js';
import { findRuns, type Part } from './find-runs.js';
import { missingShards } from './missing-shards.js';
import { underClaims } from './under-claims.js';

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
    ...claimsAt(today, claimsOfAll(runs), claims),
    changes: changesIn(
      results,
      past.flatMap(({ run }) => run?.results ?? []),
    ),
    results,
  };
}
