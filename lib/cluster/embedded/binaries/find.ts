import path from 'node:path';
import { InputError } from '../../../support/input-error.js';
import { parseVersion } from '../../../model/kubernetes/version.js';
import { cached } from './cache.js';
import { installFromCondaForge } from './conda-forge.js';
import { DownloadError, parseMirror } from './download.js';
import { readOwnBuild, type OwnBuild } from './own-build.js';
import { hasBuildFor } from './platform.js';
import { KUBERNETES_PROGRAMS, titleOf, type Bundle, type Program, type Task } from './programs.js';
import { installFromReleases } from './releases.js';

export { cacheFolder } from './cache.js';

export interface BinariesRequest extends Task {
  version: string;
  /** `--binaries`: programs here, or in its bin/, are used in place of released ones. */
  folder?: string;
  /** A base URL that stands in for both dl.k8s.io and github.com. */
  mirror?: string;
}

export interface Binaries {
  etcd: string;
  apiServer: string;
  controllerManager: string;
  scheduler: string;
  /** Without the leading v. A maintainer's build keeps its suffix, as in 1.35.0-alpha.1.20+5f2c91a. */
  version: string;
}

export async function findBinaries(request: BinariesRequest): Promise<Binaries> {
  const asked = releaseOf(request.version);
  const mirror = request.mirror ? parseMirror(request.mirror) : undefined;
  const own: OwnBuild = request.folder ? await readOwnBuild(request.folder, request.signal) : { files: {} };
  const version = own.version ?? asked;

  const find = async (program: Program) => {
    const bundle: Bundle =
      program === 'etcd'
        ? { project: 'etcd', programs: [program] }
        : { project: 'Kubernetes', version: releaseOf(version), programs: KUBERNETES_PROGRAMS };
    return own.files[program] ?? path.join(await obtain(bundle, mirror, request), program);
  };
  // In turn, Kubernetes first: an unknown version is refused before anything is fetched.
  return {
    apiServer: await find('kube-apiserver'),
    controllerManager: await find('kube-controller-manager'),
    scheduler: await find('kube-scheduler'),
    etcd: await find('etcd'),
    version,
  };
}

/** The upstream release that a version is, or was built on. */
function releaseOf(version: string): string {
  return parseVersion(version).join('.') + (/^[^-+]*(-(?:alpha|beta|rc)\.\d+)/.exec(version)?.[1] ?? '');
}

function obtain(bundle: Bundle, mirror: URL | undefined, task: Task): Promise<string> {
  const title = titleOf(bundle);
  if (!hasBuildFor()) {
    throw new InputError(
      `The embedded cluster needs ${title}, which cannot be fetched for ${process.platform} on ${process.arch}. ` +
        'Use --cluster kind, or name a folder with all four programs in --binaries.',
    );
  }
  return cached(bundle, task, async (folders) => {
    task.onProgress(`Fetching ${title}, which is kept for later runs`);
    const conda = await installFromCondaForge(bundle, folders, task);
    if (conda.installed) return;
    try {
      await installFromReleases(bundle, folders, mirror, task);
    } catch (error) {
      if (!(error instanceof DownloadError)) throw error;
      const wayOut =
        error.status === 404 && bundle.project === 'Kubernetes'
          ? `Choose a version from https://kubernetes.io/releases/${mirror ? ' that the mirror has' : ''}`
          : `Check ${mirror ? 'the mirror and its credentials' : 'the network and the version, set EVICTEST_MIRROR to a mirror'}`;
      throw new InputError(
        `Cannot get ${title}.\n  conda-forge  ${conda.reason}\n  download     ${error.message}\n` +
          `${wayOut}, or name a folder that holds the programs with --binaries.`,
      );
    }
  });
}
