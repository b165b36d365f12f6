import { cpSync, existsSync, lstatSync, realpathSync } from 'node:fs';
import { isAbsolute, join, posix, relative, resolve, sep } from 'node:path';
import type { StoredRun } from '../../history/read-results.js';
import type { Rehearsal } from '../../history/rehearsal.js';
import { InputError, messageOf } from '../../support/input-error.js';
import { listedFilesIn } from '../own-files.js';

/** Besides the files that results name: the cluster's logs, and manifests beside a finding's step file. */
const FOLDERS = ['logs', 'findings'];

type Evidence = Required<Pick<StoredRun, 'results' | 'inputs' | 'findings'>> & Rehearsal;

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '' && way.split(sep)[0] !== '..' && !isAbsolute(way);
}

/**
 * Copies a run's evidence to `out/place`, so that the merged report can be moved by itself, and returns its results
 * with their new paths. The report gets published, so nothing from outside the run's folder comes along.
 */
export function copyEvidence(folder: string, run: StoredRun | undefined, out: string, place: string): Evidence {
  const root = realpathSync(folder);
  const copy = (path: string): string | undefined => {
    const source = resolve(root, path);
    if (!existsSync(source) || !isInside(root, realpathSync(source))) return undefined;
    const target = posix.join(place, ...relative(root, realpathSync(source)).split(sep));
    try {
      cpSync(realpathSync(source), join(out, target), {
        recursive: true,
        filter: (file) => !lstatSync(file).isSymbolicLink(),
      });
    } catch (error) {
      throw new InputError(
        `Cannot copy ${source} to ${out}: ${messageOf(error)}. Make room, or choose another folder with --out.`,
      );
    }
    return target;
  };

  // The user may have files in these folders too.
  const isInFolders = (file: string) => FOLDERS.some((name) => file.startsWith(`${name}/`));
  (listedFilesIn(folder)?.filter(isInFolders) ?? FOLDERS).forEach(copy);
  const inputs = run?.inputs?.flatMap((path) => copy(path) ?? []) ?? [];
  const needsItsFolder = (replay: string) =>
    run?.command === 'report' ? replay.startsWith('cd runs/') : inputs.length > 0 || run?.replaysFromItsFolder;
  const fromHere = (replay: string) => (needsItsFolder(replay) ? `cd ${place} && ${replay}` : replay);
  const results = (run?.results ?? []).map((result) => ({
    ...result,
    replay: fromHere(result.replay),
    history: copy(result.history) ?? '',
    attempts: result.attempts.map((attempt) => ({ ...attempt, history: copy(attempt.history) ?? '' })),
    ...(result.trial?.cleanHistory && { trial: { ...result.trial, cleanHistory: copy(result.trial.cleanHistory) } }),
    steps: result.steps && (copy(result.steps) ?? result.steps),
    dump: result.dump && copy(result.dump),
    operatorLogs: result.operatorLogs?.map((log) => ({ ...log, file: posix.join(place, log.file) })),
  }));
  const findings = (run?.findings ?? []).map((one) => ({
    ...one,
    ...(one.steps && { steps: copy(one.steps) ?? one.steps }),
    ...(one.history && { history: copy(one.history) }),
    ...(one.replay && { replay: fromHere(one.replay) }),
  }));
  const problems = run?.problems?.map((one) => ({
    ...one,
    steps: one.steps && copy(one.steps),
    fix: one.fix && { ...one.fix, file: one.fix.file && copy(one.fix.file) },
  }));
  return { results, inputs, findings, problems, unknown: run?.unknown, rehearsed: run?.rehearsed };
}
