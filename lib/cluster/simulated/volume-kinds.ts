/** Where a kind of volume can be used, and whether it must be attached to a node first. */
export const VOLUME_KINDS = {
  /** A cloud provider's disk. */
  zonal: { staysIn: 'zone', isAttached: true },
  /** A disk that is replicated over the zones. */
  replicated: { staysIn: undefined, isAttached: true },
  local: { staysIn: 'node', isAttached: false },
  /** A file system on the network. */
  files: { staysIn: undefined, isAttached: false },
} as const;
export type VolumeKind = keyof typeof VOLUME_KINDS;

const KIND_BY_NAME: [RegExp, VolumeKind][] = [
  [/nfs|\befs\b|cephfs|ceph-filesystem|azure-?file|\bfile\.csi|filestore|gluster|\bsmb\b|juicefs/, 'files'],
  [/local-path|hostpath|topolvm|\b(local|zfs)\.csi\.|openebs\.io\/local|^local\.evictest\./, 'local'],
  [/\brbd\b|ceph-block|longhorn|portworx|\bpxd\b|linstor|vsphere|regional-pd|_ZRS\b|^replicated\./, 'replicated'],
];

/** From the name of a driver, a provisioner or a storage class. Any that is not well known is a usual cloud disk. */
export function volumeKindOf(name: string): VolumeKind {
  return KIND_BY_NAME.find(([pattern]) => pattern.test(name))?.[1] ?? 'zonal';
}

/** For a volume whose own driver is unknown, or is not a CSI driver. */
export function simulatedDriverOf(kind: VolumeKind): string {
  return `${kind}.evictest.invalid`;
}

export function isForManyNodes(accessModes: readonly unknown[] = []): boolean {
  return accessModes.includes('ReadWriteMany') || accessModes.includes('ReadOnlyMany');
}

export const HOSTNAME = 'kubernetes.io/hostname';
