import { createWriteStream } from 'node:fs';
import { chmod } from 'node:fs/promises';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { messageOf } from '../../../support/input-error.js';
import { tethered } from '../../tether.js';
import { download, DownloadError, shown, withRetries } from './download.js';
import { GO_ARCH } from './platform.js';
import { askVersion, type Bundle, type Task } from './programs.js';
import { sha256Of } from './seal.js';

const ETCD_VERSION = '3.5.21';
const PROGRESS_EVERY_MS = 2000;

function locate(base: URL | string, file: string): URL {
  const url = new URL(base);
  url.pathname = `${url.pathname.replace(/\/+$/, '')}/${file}`;
  return url;
}

export function kubernetesDownload(file: string, mirror: URL | undefined): URL {
  return locate(mirror ?? 'https://dl.k8s.io', `release/${file}`);
}

/** Installs from the projects' own release downloads. A mirror stands in for both hosts, with the same paths. */
export async function installFromReleases(
  bundle: Bundle,
  { into, scratch }: { into: string; scratch: string },
  mirror: URL | undefined,
  task: Task,
): Promise<void> {
  const arch = GO_ARCH[process.arch] ?? process.arch;
  if (bundle.project === 'Kubernetes') {
    for (const program of bundle.programs) {
      const at = (name: string) => kubernetesDownload(`v${bundle.version}/bin/linux/${arch}/${name}`, mirror);
      await saveChecked(at(program), at(`${program}.sha256`), path.join(into, program), task);
    }
  } else {
    const at = (name: string) =>
      locate(mirror ?? 'https://github.com', `etcd-io/etcd/releases/download/v${ETCD_VERSION}/${name}`);
    const release = `etcd-v${ETCD_VERSION}-linux-${arch}`;
    const archive = path.join(scratch, `${release}.tar.gz`);
    await saveChecked(at(`${release}.tar.gz`), at('SHA256SUMS'), archive, task);
    const unpack = ['-xzf', archive, '-C', into, '--no-same-owner', '--strip-components=1', `${release}/etcd`];
    const tar = await tethered('tar', unpack, { cancelSignal: task.signal, reject: false });
    if (tar.failed) throw new DownloadError(`tar could not unpack it: ${tar.stderr.trim()}`);
  }

  for (const program of bundle.programs) {
    await chmod(path.join(into, program), 0o755);
    await askVersion(path.join(into, program), task.signal).catch((error: unknown) => {
      throw new DownloadError(`it does not run on this machine (${messageOf(error)})`);
    });
  }
}

async function saveChecked(url: URL, checksums: URL, file: string, task: Task): Promise<void> {
  const { signal, onProgress } = task;
  const name = path.basename(file);
  const published = checksumFor(name, await withRetries(task, () => text(download(checksums, signal))));
  if (!published) throw new DownloadError(`${shown(checksums)} holds no SHA-256 checksum for ${name}`);

  const megabytes = (bytes: number) => Math.round(bytes / 1e6);
  let toldAt = -Infinity;
  const onBytes = (received: number, total?: number) => {
    if (performance.now() - toldAt < PROGRESS_EVERY_MS) return;
    toldAt = performance.now();
    onProgress(
      `Downloading ${name} from ${url.host}: ${megabytes(received)}${total ? ` of ${megabytes(total)}` : ''} MB`,
    );
  };
  await withRetries(task, () => pipeline(download(url, signal, onBytes), createWriteStream(file)));
  if ((await sha256Of(file)) !== published) {
    throw new DownloadError(`${shown(url)} does not match its published checksum`);
  }
}

/** Kubernetes publishes the bare digest, one file for each program; etcd, the output of sha256sum for a whole release. */
function checksumFor(name: string, published: string): string | undefined {
  for (const line of published.split('\n')) {
    const [, digest, file = name] = /^([\da-f]{64})(?:\s+\*?(\S+))?$/i.exec(line.trim()) ?? [];
    if (digest && path.basename(file) === name) return digest.toLowerCase();
  }
  return undefined;
}
