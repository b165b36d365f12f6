import { access, constants, stat } from 'node:fs/promises';
import path from 'node:path';
import { InputError, messageOf } from '../../../support/input-error.js';
import { askVersion, KUBERNETES_PROGRAMS, PROGRAMS, type Program } from './programs.js';

export interface OwnBuild {
  files: Partial<Record<Program, string>>;
  /** Absent if the folder holds only etcd, or a build that was not stamped with a version. */
  version?: string;
}

/** Reads the folder named by `--binaries`. */
export async function readOwnBuild(folder: string, signal: AbortSignal): Promise<OwnBuild> {
  const root = path.resolve(folder);
  const wayOut = `Name the folder that holds one or more of ${PROGRAMS.join(', ')}.`;
  const found = await stat(root).catch(() => undefined);
  if (!found?.isDirectory()) {
    throw new InputError(`--binaries: ${root} ${found ? 'is not a folder' : 'does not exist'}. ${wayOut}`);
  }

  const files: OwnBuild['files'] = {};
  for (const program of PROGRAMS) {
    const file = (await programAt(path.join(root, program))) ?? (await programAt(path.join(root, 'bin', program)));
    if (file) files[program] = file;
  }
  if (Object.keys(files).length === 0) {
    throw new InputError(`--binaries: ${root} holds no control-plane program. ${wayOut}`);
  }

  const speaker = KUBERNETES_PROGRAMS.map((program) => files[program]).find(Boolean);
  return { files, version: speaker && (await versionOf(speaker, signal)) };
}

async function programAt(file: string): Promise<string | undefined> {
  if (!(await stat(file).catch(() => undefined))?.isFile()) return undefined;
  await access(file, constants.X_OK).catch(() => {
    throw new InputError(`--binaries: ${file} is not executable. Run chmod +x on it.`);
  });
  return file;
}

async function versionOf(file: string, signal: AbortSignal): Promise<string | undefined> {
  const output = await askVersion(file, signal).catch((error: unknown) => {
    signal.throwIfAborted();
    throw new InputError(`--binaries: ${messageOf(error)}. Build it again for this machine, or leave out --binaries.`);
  });
  const version = /Kubernetes v(\d+\.\d+\.\d+[\w.+-]*)/.exec(output)?.[1];
  if (!version) {
    throw new InputError(
      `--binaries: ${file} --version printed ${JSON.stringify(output.slice(0, 80))}, not "Kubernetes v…". ` +
        'A wrapper script must pass its arguments on.',
    );
  }
  // Plain `go build` leaves the placeholder v0.0.0-master.
  return version.startsWith('0.0.0') ? undefined : version;
}
