import { createHash } from 'node:crypto';
import {
  closeSync,
  existsSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  realpathSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { readResults } from '../history/read-results.js';
import { cannotWrite } from '../support/input-error.js';

// A report's folder may be the user's own, as with `--out .`. This says which files in it evictest wrote.

const LIST = '.evictest-files.json';
const STORED_LIST = z.object({
  /** The digest of each, so that one which the user has changed since is the user's. */
  files: z.record(z.string(), z.string()),
  /** A command has begun and not ended. Whatever looks like its work is, except the files that were there before. */
  unfinished: z.object({ isMerge: z.boolean(), before: z.array(z.string()) }).optional(),
});
type Unfinished = z.infer<typeof STORED_LIST>['unfinished'];

/** How the step file of a problem begins, and the patch for it. */
export const FOUND_BY_A_REHEARSAL = '# Found by a rehearsal:';

const FOLDERS = ['histories', 'dumps', 'logs', 'findings', 'fixes', 'replays', 'runs'];
const REPORT = /^(results\.json|index\.html|junit_[^/]+\.xml)$/;
const LOG = /^(runs\/[^/]+\/)*logs\/(operator-[^/]+-[0-9a-f]{8}\.log$|(embedded|kind)-\d+\.\d+\.\d+[^/]*\/)/;
const MERGED = /^runs\/\d+-[^/]*\//;
/** The name of each kind of file that a command writes, and what the file has near its start. */
const KINDS: [name: RegExp, start?: RegExp][] = [
  [/^results\.json$/, /"format":\s*\d+,\s*"command":\s*"/],
  [/^index\.html$/, / · evictest<\/title>/],
  [/^junit_[^/]+\.xml$/, /<testcase classname="evictest\./],
  [/^results\.partial\.jsonl$|^(results\.json|index\.html|junit_[^/]+\.xml)\.part$/],
  [/^histories\/[^/]+\.jsonl$/, /^$|"type":\s*"start"/],
  [/^dumps\/[^/]+\.json$/, /^\{\s*"apiVersion": "v1",\s*"kind": "List"/],
  [/^(findings|fixes)\/[^/]+\.yaml$/, /^# Found by a (hunt|rehearsal:) /],
  [/^replays\/[^/]+\.yaml$/, /^# What was done to the pod /],
  [LOG],
  [MERGED],
];

function readChunks(path: string, onChunk: (chunk: Buffer) => boolean): void {
  const [descriptor, buffer] = [openSync(path, 'r'), Buffer.allocUnsafe(64 * 1024)];
  try {
    for (let count; (count = readSync(descriptor, buffer)) > 0 && onChunk(buffer.subarray(0, count));) continue;
  } finally {
    closeSync(descriptor);
  }
}

export function digestOf(path: string): string {
  const hash = createHash('sha256');
  readChunks(path, (chunk) => !!hash.update(chunk));
  return hash.digest('hex');
}

/** Whether this is a plain file in the folder itself, and not one that a link or a `..` leads to. */
function isFileIn(folder: string, file: string): boolean {
  const path = join(folder, file);
  if (file.split('/').includes('..') || !existsSync(path)) return false;
  return lstatSync(path).isFile() && realpathSync(path) === join(realpathSync(folder), file);
}

/** Whether it has the name and the start of a file that evictest writes. */
export function looksOurs(folder: string, file: string): boolean {
  const kind = KINDS.find(([name]) => name.test(file));
  if (!kind || !isFileIn(folder, file)) return false;
  let start = '';
  if (kind[1]) readChunks(join(folder, file), (chunk) => ((start = chunk.toString('utf8', 0, 4096)), false));
  return kind[1]?.test(start) ?? true;
}

/** All that has a name which evictest uses, whoever wrote it. Paths count from the folder. */
export function namedLikeOurs(folder: string): string[] {
  const below = (path: string): string[] =>
    readdirSync(join(folder, path), { withFileTypes: true }).flatMap((entry) => {
      const inner = `${path}/${entry.name}`;
      if (!entry.isDirectory()) return inner;
      return LOG.test(`${inner}/`) || MERGED.test(`${inner}/`) ? below(inner) : [];
    });
  const isFolder = (name: string) => statSync(join(folder, name), { throwIfNoEntry: false })?.isDirectory();
  return readdirSync(folder)
    .flatMap((name) => (FOLDERS.includes(name) && isFolder(name) ? below(name) : name))
    .filter((file) => KINDS.some(([name]) => name.test(file)));
}

/** The files that evictest wrote and that nobody has changed since. Nothing if the folder has no list of them. */
export function listedFilesIn(folder: string): string[] | undefined {
  const list = attempt(() => STORED_LIST.parse(JSON.parse(readFileSync(join(folder, LIST), 'utf8'))));
  if (!list) return undefined;
  const { files, unfinished } = list;
  const before = new Set([...Object.keys(files), ...(unfinished?.before ?? [])]);
  const isNew = (file: string) => !before.has(file) && (unfinished?.isMerge === true || !MERGED.test(file));
  return [
    ...Object.keys(files).filter((file) => isFileIn(folder, file) && digestOf(join(folder, file)) === files[file]),
    ...(unfinished ? namedLikeOurs(folder).filter((file) => isNew(file) && looksOurs(folder, file)) : []),
  ];
}

/** The same for any folder. CI services leave out hidden files such as the list, and then the results must say. */
export function ownFilesIn(folder: string): string[] {
  const listed = listedFilesIn(folder);
  if (listed) return listed;
  const results = join(folder, 'results.json');
  const run = looksOurs(folder, 'results.json') ? attempt(() => readResults(results)) : undefined;
  const evidence = (run?.results ?? []).flatMap(({ history, dump, attempts }) => [
    history,
    dump,
    ...attempts.map((one) => one.history),
  ]);
  const steps = [...(run?.results ?? []), ...(run?.findings ?? [])].map((one) => one.steps);
  const present = (files: unknown[]) => files.map(String).filter((file) => isFileIn(folder, file));
  // A user may edit these.
  const isUnchanged = (file: string) => statSync(join(folder, file)).mtimeMs <= statSync(results).mtimeMs;
  const found = [
    ...namedLikeOurs(folder).filter((file) => (REPORT.test(file) || LOG.test(file)) && looksOurs(folder, file)),
    ...present(evidence.filter(Boolean)),
    ...present([...steps.filter(Boolean), ...(run?.inputs ?? [])]).filter(isUnchanged),
  ];
  return [...new Set(found)];
}

export function writeList(folder: string, own: readonly string[], unfinished?: Unfinished): void {
  const path = join(folder, LIST);
  try {
    const files = Object.fromEntries(own.map((file) => [file, digestOf(join(folder, file))]));
    writeFileSync(path, `${JSON.stringify({ files, unfinished }, null, 2)}\n`);
  } catch (error) {
    throw cannotWrite(path, error);
  }
}

/** A file that cannot be read proves nothing to be ours. */
function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
