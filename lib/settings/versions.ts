import { parseVersion } from '../model/kubernetes/version.js';
import { InputError } from '../support/input-error.js';

export const DEFAULT_VERSION = '1.34.3';

/** Of each minor version, the release that conda-forge has, or else the last one. */
const USUAL_RELEASES = [
  ...['1.18.8', '1.19.16', '1.20.3', '1.21.2', '1.22.4', '1.23.6', '1.24.3', '1.25.3', '1.26.15', '1.27.16'],
  ...['1.28.15', '1.29.4', '1.30.3', '1.31.4', '1.32.3', '1.33.4', DEFAULT_VERSION],
];
/** Of each later minor version, the newest release that kind 0.33 has a node image for. */
const LATER_NODE_IMAGES = ['1.35.8', '1.36.4', '1.37.0'];
const OLDEST_MINOR = 18;
const MOST_IN_A_RANGE = 30;

/** The releases and minor versions that `1.32.3`, `1.32` or `1.25..1.34` asks for. */
export function versionsOf(typed: string): string[] {
  const [first = '', last, ...more] = typed.split('..').map((end) => checked(end.trim().replace(/^v/, '')));
  if (last === undefined) return [first];
  const [[major, from], [lastMajor, to]] = [numbersOf(first), numbersOf(last)];
  if (more.length > 0 || major !== lastMajor || to < from || to - from >= MOST_IN_A_RANGE)
    throw new InputError(
      `"${typed}" is not a range of up to ${MOST_IN_A_RANGE} minor versions. Put the older one first, as in 1.25..1.34.`,
    );
  const between = Array.from({ length: to - from - 1 }, (_, index) => checked(`${major}.${from + index + 1}`));
  return [...new Set([first, ...between, last])];
}

/** Those of a range, but for its ends. */
export function versionsInside(typed: string): string[] {
  return versionsOf(typed).slice(1, -1);
}

/** Whether it has only two numbers, so that a release is still to be chosen. */
export function isMinor(version: string): boolean {
  return Number(/^1\.(\d{2})$/.exec(version)?.[1]) >= OLDEST_MINOR;
}

export function usualReleaseOf(minor: string): string | undefined {
  return USUAL_RELEASES.find((release) => release.startsWith(`${minor}.`));
}

/** The usual releases, from the nearest minor version to the farthest. Of two as near, the newer comes first. */
export function releasesNear(version: string): string[] {
  const distanceOf = (release: string) => Math.abs(parseVersion(release)[1] - parseVersion(version)[1]);
  return USUAL_RELEASES.toReversed().sort((a, b) => distanceOf(a) - distanceOf(b));
}

/** kind publishes node images for a few releases only, and the newest release is seldom one of them. */
export function releaseOnKind(minor: string): string {
  return usualReleaseOf(minor) ?? LATER_NODE_IMAGES.find((release) => release.startsWith(`${minor}.`)) ?? `${minor}.0`;
}

function numbersOf(version: string) {
  return parseVersion(isMinor(version) ? `${version}.0` : version);
}

function checked(version: string): string {
  numbersOf(version);
  return version;
}
