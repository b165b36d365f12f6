import { constants, copyFileSync, existsSync, mkdirSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, posix, relative, resolve, sep } from 'node:path';
import { execaSync } from 'execa';
import type { Source } from '../../history/results.js';
import { reading } from '../../input/read-text.js';
import { isInside } from '../../report/merge/evidence.js';
import { digestOf } from '../../report/own-files.js';
import { groupBy } from '../../support/group-by.js';
import { cannotWrite } from '../../support/input-error.js';
import type { Session } from '../session.js';
import type { PathOf } from '../../settings/replay.js';

/** For copies that cannot keep the path that they have in the working folder. */
const APART = 'evictest-inputs';
/** What a run writes itself. */
const TAKEN =
  /^(results\.json|(histories|dumps|logs|findings|fixes|replays|runs|(run|hunt|watch|judge|explain|report|rehearse)-\d+)[\\/])/;

/**
 * Records which of the user's files a run reads, and copies them into its report if asked to. What it returns gives
 * the path of each for a replay command.
 */
export function recordInputs(
  { output, run }: Pick<Session, 'output' | 'run'>,
  paths: readonly string[],
  { copyInputs }: { copyInputs: boolean },
): PathOf {
  // A pipe can be read only once.
  const files = paths.filter((path) => statSync(path).isFile());
  if (files.length === 0) return String;
  run.sources = sourcesOf(files);
  if (!copyInputs) return String;
  const { copies, pathOf } = copy(files, output.path);
  output.addCopies((run.inputs = copies));
  return pathOf;
}

function sourcesOf(files: readonly string[]): Source[] {
  return [...groupBy(files, dirname)].flatMap(([cwd, neighbours]) => {
    const git = execaSync('git', ['rev-parse', '--verify', 'HEAD'], { cwd, reject: false });
    return neighbours.map((file) => ({
      path: relative('.', file),
      sha256: reading(file, () => digestOf(file)),
      ...(!git.failed && { commit: git.stdout }),
    }));
  });
}

/**
 * Where it can, each copy keeps its path, and the same command then works from the report's folder and from the
 * working folder. No file is overwritten.
 */
function copy(files: readonly string[], folder: string): { copies: string[]; pathOf: PathOf } {
  let [base, prefix] = [process.cwd(), ''];
  const placeOf = (file: string) => posix.join(prefix, ...relative(base, file).split(sep));
  const targetOf = (file: string) => join(folder, placeOf(file));
  const isItself = (file: string) => existsSync(targetOf(file)) && realpathSync(targetOf(file)) === realpathSync(file);
  const fits = (file: string) =>
    isInside(base, file) && (isItself(file) || (!TAKEN.test(placeOf(file)) && !existsSync(targetOf(file))));
  for (let count = 1; !files.every(fits); count += 1)
    [base, prefix] = [commonFolderOf(files), count === 1 ? APART : `${APART}-${count}`];

  const copied = files.filter((file) => !isItself(file));
  for (const file of copied) {
    try {
      mkdirSync(dirname(targetOf(file)), { recursive: true });
      copyFileSync(file, targetOf(file), constants.COPYFILE_EXCL);
    } catch (error) {
      throw cannotWrite(targetOf(file), error);
    }
  }
  const pathOf = (typed: string) => {
    const path = resolve(typed);
    const isCopied = files.some((file) => file === path || isInside(path, file));
    return isCopied ? placeOf(path).replace(/^-/, './-') : typed;
  };
  return { copies: copied.map(placeOf), pathOf };
}

function commonFolderOf(files: readonly string[]): string {
  let folder = dirname(files[0] ?? '.');
  while (folder !== dirname(folder) && !files.every((file) => isInside(folder, file))) folder = dirname(folder);
  return folder;
}
