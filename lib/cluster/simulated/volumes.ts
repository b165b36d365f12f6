import type { V1PersistentVolume, V1PersistentVolumeClaim } from '@kubernetes/client-node';
import { ignoring } from '../../kube/client/api-error.js';
import type { Api } from '../../kube/client/api.js';
import { isScenarioNamespace, SIMULATED_LABEL } from '../../kube/marks.js';
import { Watch } from '../../kube/recorder/watch.js';

const CLAIMS = '/api/v1/persistentvolumeclaims';
const VOLUMES = '/api/v1/persistentvolumes';

type Claim = V1PersistentVolumeClaim & { metadata: { name: string; namespace: string; uid: string } };

/**
 * Stands for the provisioner of every storage class, on a cluster that is the run's own. Each claim of a scenario gets
 * a volume that any node can use, and the real controller binds the two.
 */
export class SimulatedVolumes {
  readonly #served = new Map<string, Promise<void>>();

  constructor(
    private readonly api: Api,
    private readonly run: string,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Resolves once no new claim can be missed. It serves until `signal` fires. */
  async start(signal: AbortSignal): Promise<void> {
    const list = async () => {
      const { items, resourceVersion } = await this.api.list<Claim>(CLAIMS, {}, { signal });
      for (const claim of items) this.#sawClaim(claim, false);
      return resourceVersion;
    };
    const watch = new Watch<Claim>(this.api, CLAIMS, await list(), {
      onChange: (claim, gone) => this.#sawClaim(claim, gone),
      onExpired: list,
      onResumed: () => undefined,
    });
    watch.run(signal).catch(this.onError);
  }

  #sawClaim(claim: Claim, gone: boolean): void {
    const { namespace, uid } = claim.metadata;
    const served = this.#served.get(uid);
    if (gone) {
      this.#served.delete(uid);
      served?.then(() => this.api.delete(`${VOLUMES}/pvc-${uid}`)).catch(this.onError);
    } else if (!served && isScenarioNamespace(namespace) && !claim.spec?.volumeName) {
      this.#served.set(uid, this.#provision(claim).catch(this.onError));
    }
  }

  async #provision({ metadata: { name, namespace, uid }, spec: wanted }: Claim): Promise<void> {
    if (!wanted) return;
    const { storageClassName = '', accessModes, volumeMode, resources } = wanted;
    // A scenario that brings volumes of a class, such as local ones, is about those.
    const { items } = await this.api.list<V1PersistentVolume>(VOLUMES, { labelSelector: `!${SIMULATED_LABEL}` });
    if (items.some(({ spec }) => (spec?.storageClassName ?? '') === storageClassName)) return;
    const volume = {
      metadata: { name: `pvc-${uid}`, labels: { [SIMULATED_LABEL]: this.run } },
      spec: {
        storageClassName,
        accessModes,
        volumeMode,
        capacity: { storage: resources?.requests?.storage },
        claimRef: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', name, namespace, uid },
        hostPath: { path: `/var/lib/evictest/${uid}` },
      },
    };
    // A volume that is refused is one scenario's trouble, and its pod will say that the claim is not bound.
    await this.api.create(VOLUMES, volume).catch(ignoring(403, 422));
  }
}
