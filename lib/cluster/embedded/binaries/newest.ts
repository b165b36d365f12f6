import { text } from 'node:stream/consumers';
import { compareVersions } from '../../../model/kubernetes/version.js';
import { InputError } from '../../../support/input-error.js';
import { cachedVersions } from './cache.js';
import { versionsOnCondaForge } from './conda-forge.js';
import { download, DownloadError, parseMirror, shown, withRetries } from './download.js';
import type { Task } from './programs.js';
import { kubernetesDownload } from './releases.js';

export interface MinorVersion {
  /** As in 1.36. */
  minor: string;
  /** The release to take if the download host does not answer, and the cache has none. */
  usual?: string;
  mirror?: string;
}

/** The newest release of a minor version. Without the download host it is one that can be had, and `why` says so. */
export async function newestRelease(
  { minor, usual, mirror }: MinorVersion,
  task: Task,
): Promise<{ release: string; why?: string }> {
  const url = kubernetesDownload(`stable-${minor}.txt`, mirror ? parseMirror(mirror) : undefined);
  const newestOf = (versions: string[]) =>
    versions
      .filter((version) => /^(\d+\.\d+)\.\d{1,4}$/.exec(version)?.[1] === minor)
      .sort(compareVersions)
      .at(-1);
  const ask = () => text(download(url, task.signal));
  const atHand = newestOf(await cachedVersions()) ?? usual;
  try {
    // A machine with no network must not wait through every try.
    const answer = await (atHand ? ask() : withRetries(task, ask));
    const release = newestOf([answer.trim().replace(/^v/, '')]);
    if (!release) throw new DownloadError(`${shown(url)} names no release of ${minor}`);
    return { release };
  } catch (error) {
    if (!(error instanceof DownloadError)) throw error;
    const release = atHand ?? newestOf(await versionsOnCondaForge(minor, task));
    if (release) return { release, why: error.message };
    throw new InputError(
      `Cannot find the newest release of Kubernetes ${minor}: ${error.message}. Neither the cache nor conda-forge has one. ` +
        'Choose a release from https://kubernetes.io/releases/, and give --kubernetes all three numbers.',
    );
  }
}
