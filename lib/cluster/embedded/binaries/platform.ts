/** Node's names for the processors that both projects build servers for, with Go's. */
export const GO_ARCH: Readonly<Record<string, string | undefined>> = {
  x64: 'amd64',
  arm64: 'arm64',
  ppc64: 'ppc64le',
  s390x: 's390x',
};

/** Kubernetes releases its servers for Linux only. */
export function hasBuildFor(platform: string = process.platform, arch: string = process.arch): boolean {
  return platform === 'linux' && arch in GO_ARCH;
}
