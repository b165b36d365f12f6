import { type Binaries, findBinaries } from '../../cluster/embedded/binaries/find.js';
import { newestRelease } from '../../cluster/embedded/binaries/newest.js';
import { readOwnBuild } from '../../cluster/embedded/binaries/own-build.js';
import { InputError } from '../../support/input-error.js';
import type { Settings } from '../../settings/settings.js';
import { isMinor, releaseOnKind, usualReleaseOf } from '../../settings/versions.js';

interface Caller {
  settings: Settings;
  signal: AbortSignal;
  say: (message: string) => void;
  /** Progress that the next message replaces. */
  status: (message: string) => void;
}

export interface Release {
  version: string;
  /** Only a range asks for it, so the run goes on without it if it cannot be had. */
  isOptional: boolean;
  /** Why it cannot be had. */
  unavailable?: string;
}

/** `dev` runs again and again with the same settings, and must stay on one release. */
const chosenFor = new WeakMap<Settings, Release[]>();

/** The releases that --kubernetes stands for, each once. It says which one each minor version has become. */
export async function releasesOf(caller: Caller): Promise<Release[]> {
  const releases = chosenFor.get(caller.settings) ?? (await chooseReleases(caller));
  chosenFor.set(caller.settings, releases);
  return releases;
}

async function chooseReleases({ settings, signal, say, status }: Caller): Promise<Release[]> {
  const { cluster, versions, versionsOfRange, binaries, mirror } = settings;
  const choose = async (version: string): Promise<Release & { notice?: string }> => {
    const isOptional = versionsOfRange.includes(version);
    if (!isMinor(version)) return { version, isOptional };
    const chosen = (release: string, how: string) => {
      return { version: release, isOptional, notice: `Kubernetes ${version} stands for ${release}${how}.` };
    };
    if (cluster !== 'embedded') return chosen(releaseOnKind(version), '');
    const own = binaries && (await readOwnBuild(binaries, signal)).version;
    if (own) return { version: own, isOptional };
    try {
      const minor = { minor: version, usual: usualReleaseOf(version), mirror };
      const { release, why } = await newestRelease(minor, { signal, onProgress: status });
      return chosen(release, why ? `, which may not be its newest release: ${why}` : ', its newest release');
    } catch (error) {
      if (!(error instanceof InputError) || !isOptional) throw error;
      return { version: `${version}.0`, isOptional, unavailable: error.message };
    }
  };
  const all = await Promise.all(versions.map(choose));
  for (const { notice } of all) if (notice) say(notice);
  return all.filter(({ version }, index) => all.findIndex((other) => other.version === version) === index);
}

export function binariesOf(version: string, { settings, signal, status }: Caller): Promise<Binaries> {
  return findBinaries({ version, folder: settings.binaries, mirror: settings.mirror, signal, onProgress: status });
}

/** So that a version which does not exist is refused at once, and not after the versions before it have run. */
export async function fetchAhead(caller: Caller): Promise<Release[]> {
  const releases = await releasesOf(caller);
  for (const release of caller.settings.cluster === 'embedded' ? releases : []) {
    if (release.unavailable) continue;
    await binariesOf(release.version, caller).catch((error: unknown) => {
      if (!(error instanceof InputError) || !release.isOptional) throw error;
      release.unavailable = error.message;
    });
  }
  return releases;
}
