import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmdirSync,
  rmSync,
  statSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { holdsARun } from '../history/history-file.js';
import type { RunResults } from '../history/results.js';
import { isInside } from '../report/merge/evidence.js';
import { namedLikeOurs, ownFilesIn, writeList } from '../report/own-files.js';
import { firstFew } from '../support/first-few.js';
import { InputError, messageOf } from '../support/input-error.js';
import { USUAL_NAMES } from '../settings/file/find.js';

type Command = RunResults['command'];

const SUITES = 'core|races|devices|nightly|scale|custom|scenario|hunt|watch|explain|rehearsal|harness';
const OF_EVERY_COMMAND = new RegExp(`^(results\\.json|index\\.html|junit_(${SUITES})\\.xml)(\\.part)?$`);
/** The other names that a command writes to without looking. For the rest of its files it finds a free name. */
const OF_ONE_COMMAND: Partial<Record<Command, RegExp>> = {
  hunt: /^(results\.partial\.jsonl|histories\/hunt-|findings\/)/,
  watch: /^histories\/watch/,
  explain: /^(histories\/incident|replays\/)/,
};

/** False if it is there already. Of two runs that try at once, only one makes it. */
function makeNew(folder: string): boolean {
  try {
    mkdirSync(folder);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
    throw error;
  }
}

function refuseToReplace(folder: string, command: Command, ours: readonly string[]): void {
  const free = new Set(ours);
  const inTheWay = namedLikeOurs(folder)
    .filter((file) => !free.has(file) && (OF_EVERY_COMMAND.test(file) || OF_ONE_COMMAND[command]?.test(file)))
    .map((file) => join(folder, file));
  if (inTheWay.length > 0)
    throw new InputError(
      `The report would replace ${firstFew(inTheWay, 3)}. evictest replaces only files that it wrote, that you have not changed and that this command does not read. Choose another folder with --out.`,
    );
}

/** All the commands of a CI job are given one folder. The first has it, and each later one gets a folder inside. */
function placeInShared(shared: string, command: Command): string {
  if (!holdsARun(shared)) {
    refuseToReplace(shared, command, ownFilesIn(shared));
    if (command === 'report' || makeNew(join(shared, 'histories'))) return shared;
  }
  let count = 2;
  while (!makeNew(join(shared, `${command}-${count}`))) count += 1;
  return join(shared, `${command}-${count}`);
}

/** The folder that a command writes its report to. It may hold an earlier run, and files of the user's. */
export class OutputFolder {
  readonly path: string;
  /** The files with names like ours that were there when the command began to write. */
  #before?: string[];
  /** The files of the last run that this command reads. */
  #kept: string[] = [];

  /** Makes it, and refuses one that cannot take the report. It removes nothing yet. */
  constructor(
    private readonly command: Command,
    out?: string,
  ) {
    const named = [out, process.env.ARTIFACTS, process.env.ARTIFACT_DIR].find(Boolean);
    this.path = guarded(named ?? 'reports', () => {
      mkdirSync(named ?? 'reports', { recursive: true });
      const stamp = new Date().toISOString().slice(0, 19).replaceAll(':', '');
      const path = named ? (out ? named : placeInShared(named, command)) : mkdtempSync(join('reports', `${stamp}-`));
      accessSync(path, constants.W_OK);
      refuseToReplace(path, command, ownFilesIn(path));
      return path;
    });
  }

  /** Removes the last run, except the files and folders that this command `reads`. */
  clear(reads: readonly string[] = []): void {
    const { path, command } = this;
    const missing = reads.find((one) => isInside(resolve(path), resolve(one)) && !existsSync(one));
    if (missing) throw new InputError(`${missing}: there is no such file or folder. Check the path.`);
    guarded(path, () => {
      const own = ownFilesIn(path);
      const named = new Set(namedLikeOurs(path));
      const isRead = readBy([...reads, ...USUAL_NAMES], path);
      // Copies of the user's files name each other. Once one is in use, all of them are the user's.
      const usesCopies = own.some((file) => !named.has(file) && isRead(file));
      // In `dev`, a cluster and its operators go on from one run to the next.
      const isOpenLog = (file: string) => this.#before !== undefined && file.startsWith('logs/');
      const old = own.filter((file) => (named.has(file) ? !isOpenLog(file) : !usesCopies));
      const stale = old.filter((file) => !isRead(file));
      refuseToReplace(path, command, stale);
      for (const file of stale) this.#remove(file);
      if (command !== 'report') mkdirSync(join(path, 'histories'), { recursive: true });
      const isOwn = new Set(own);
      this.#before = [...named].filter((file) => !isOwn.has(file));
      this.#kept = old.filter(isRead);
      this.addCopies([]);
    });
  }

  /** These copies of the user's files are part of the report, and go when it does. */
  addCopies(copies: readonly string[]): void {
    writeList(this.path, [...this.#kept, ...copies], {
      isMerge: this.command === 'report',
      before: this.#before ?? [],
    });
  }

  /** Notes what the command has written, for the next one that gets this folder. */
  close(): void {
    if (this.#before) writeList(this.path, ownFilesIn(this.path));
  }

  #remove(file: string): void {
    rmSync(join(this.path, file));
    for (let up = dirname(file); up !== '.' && readdirSync(join(this.path, up)).length === 0; up = dirname(up))
      rmdirSync(join(this.path, up));
  }
}

/** Tells whether a file of the folder is among the inputs. */
function readBy(reads: readonly string[], folder: string): (file: string) => boolean {
  const root = realpathSync(folder);
  const inRoot = (...names: string[]) => names.map((name) => join(root, name));
  const paths = reads.filter((path) => existsSync(path) && !statSync(path).isFIFO()).map((path) => realpathSync(path));
  const inputs = new Set(
    paths.flatMap((path) => {
      // Of a whole folder, `explain` reads these.
      if (path === root || isInside(path, root)) return inRoot('logs', 'dumps');
      // A hunt's or an incident's step files are replayed one after another.
      return inRoot('findings', 'replays').includes(dirname(path)) ? dirname(path) : path;
    }),
  );
  return (file) => {
    for (let up = file; up !== '.'; up = dirname(up)) if (inputs.has(join(root, up))) return true;
    return false;
  };
}

function guarded<T>(folder: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(`Cannot write to ${folder}: ${messageOf(error)}. Choose another folder with --out.`);
  }
}

/** Names history files so that no two collide, whatever characters their ids have and however a disk folds case. */
export class HistoryNames {
  readonly #taken = new Set<string>();

  /** With a run's `folder`, no name is that of a file in it. */
  constructor(private readonly folder?: string) {}

  next(stem: string): string {
    const safe = stem
      .replace(/[^\w.@+-]+/g, '_')
      .replace(/^\./, '_')
      .slice(0, 150);
    let name = safe;
    for (let count = 2; this.#isTaken(name); count += 1) name = `${safe}~${count}`;
    this.#taken.add(name.toLowerCase());
    return `histories/${name}.jsonl`;
  }

  #isTaken(name: string): boolean {
    const { folder } = this;
    const isThere = (file: string) => folder && statSync(join(folder, file), { throwIfNoEntry: false })?.isFile();
    return this.#taken.has(name.toLowerCase()) || [`histories/${name}.jsonl`, `dumps/${name}.json`].some(isThere);
  }
}
