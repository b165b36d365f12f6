import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join, posix, relative, resolve, sep } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { dump } from 'js-yaml';
import { readResults } from '../../history/read-results.js';
import { readDocuments } from '../../manifest/documents.js';
import { isObject } from '../../manifest/json.js';
import { readText } from '../../manifest/read-text.js';
import { isInside } from '../../report/merge/evidence.js';
import { SCRIPT } from '../../scenario/script-inputs.js';
import { cannotWrite, InputError } from '../../support/input-error.js';
import { pathFrom } from '../../support/path-from.js';
import type { Session } from '../session.js';
import type { PathOf } from '../settings/replay.js';
import { REMOVED, scriptWithoutCredentials, withoutCredentials } from './credentials.js';

/** For copies that cannot keep the path that they have in the working folder. */
const APART = 'evictest-inputs';
/** What a run writes itself. */
const TAKEN = /^(results\.json|(histories|dumps|logs|findings|runs|(run|hunt|watch|judge|explain|report)-\d+)[\\/])/;

/** Gives a report its copies of the user's files. What it returns gives the path of each from the report's folder. */
export function handOver({ folder, run }: Pick<Session, 'folder' | 'run'>, files: readonly string[]): PathOf {
  if (files.length === 0) return String;
  const { copies, pathOf } = new Handover(folder, files, run.inputs ?? earlierCopiesIn(folder));
  // An earlier run of `dev` may have copied a file that is no longer used.
  const isUsed = (copy: string) => copies.includes(copy) || files.includes(resolve(folder, copy));
  for (const copy of run.inputs ?? []) if (!isUsed(copy)) rmSync(join(folder, copy), { force: true });
  run.inputs = copies;
  return pathOf;
}

function earlierCopiesIn(folder: string): string[] | undefined {
  try {
    return readResults(join(folder, 'results.json')).inputs;
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/**
 * Copies the user's files into a report's folder, so that a replay command works from there. Where it can, each copy
 * keeps its path, and the same command then works from the working folder too.
 */
class Handover {
  /** The copies, from the report's folder. */
  readonly copies: string[] = [];
  readonly #base: string;
  readonly #prefix: string = '';

  /** `earlier` are copies that an earlier run made here. No other file is overwritten. */
  constructor(
    folder: string,
    private readonly files: readonly string[],
    earlier: readonly string[] = [],
  ) {
    this.#base = process.cwd();
    const targetOf = (file: string) => resolve(folder, this.pathOf(file));
    const isItself = (file: string) =>
      existsSync(targetOf(file)) && realpathSync(targetOf(file)) === realpathSync(file);
    const fits = (file: string) =>
      isInside(this.#base, file) &&
      !TAKEN.test(this.pathOf(file)) &&
      (!existsSync(targetOf(file)) || isItself(file) || earlier.includes(this.pathOf(file)));
    if (!files.every(fits)) [this.#base, this.#prefix] = [commonFolderOf(files), APART];

    for (const file of files) {
      const content = isItself(file) ? undefined : this.#publishable(file);
      if (content === undefined) continue;
      try {
        mkdirSync(dirname(targetOf(file)), { recursive: true });
        writeFileSync(targetOf(file), content);
      } catch (error) {
        throw cannotWrite(targetOf(file), error);
      }
      this.copies.push(this.pathOf(file));
    }
  }

  /** Where a file or a folder of the user's is, from the report's folder. Any other path stays as it is. */
  readonly pathOf = (typed: string): string => {
    if (!this.#holds(resolve(typed))) return typed;
    const path = posix.join(this.#prefix, ...relative(this.#base, resolve(typed)).split(sep));
    return path.startsWith('-') ? `./${path}` : path;
  };

  #holds(path: string): boolean {
    return this.files.some((file) => file === path || isInside(path, file));
  }

  /** Nothing for a kubeconfig, or for a file that cannot be searched for credentials. */
  #publishable(file: string): string | Buffer | undefined {
    if (SCRIPT.test(file)) return scriptWithoutCredentials(readText(file));
    let documents;
    try {
      documents = readDocuments(file).map(({ value }) => value);
    } catch (error) {
      if (error instanceof InputError) return undefined;
      throw error;
    }
    if (documents.some((one) => isObject(one) && one.kind === 'Config' && 'clusters' in one)) return undefined;
    const changed = documents.map((one) => this.#withOwnPaths(withoutCredentials(one), file));
    // A comment can hold anything, such as a Secret that is no longer in use.
    if (isDeepStrictEqual(changed, documents) && !readText(file).includes('#')) return readFileSync(file);
    if (/\.json$/i.test(file)) return changed.map((one) => `${JSON.stringify(one, null, 2)}\n`).join('');
    const texts = changed.map((one) => dump(one, { lineWidth: -1, noRefs: true }));
    return `# A copy for the report, without comments. A value that could be a credential reads "${REMOVED}".\n${texts.join('---\n')}`;
  }

  /** An absolute path of another copied file would not be found on another machine. */
  #withOwnPaths(value: unknown, file: string): unknown {
    if (Array.isArray(value)) return value.map((item) => this.#withOwnPaths(item, file));
    // A path in a manifest is one in a container.
    if (isObject(value) && !('apiVersion' in value))
      return Object.fromEntries(Object.entries(value).map(([key, one]) => [key, this.#withOwnPaths(one, file)]));
    if (typeof value !== 'string') return value;
    const [, flag = '', written = ''] = /^(--?[\w-]+=)?(.*)$/s.exec(value) ?? [];
    const path = pathFrom(file, written);
    const isOurs = (isAbsolute(written) || written.startsWith('~/')) && this.#holds(resolve(path));
    return isOurs ? `${flag}${relative(dirname(file), path) || '.'}` : value;
  }
}

function commonFolderOf(files: readonly string[]): string {
  let folder = dirname(files[0] ?? '.');
  while (folder !== dirname(folder) && !files.every((file) => isInside(folder, file))) folder = dirname(folder);
  return folder;
}
