import type { SimulatedDriver, Stored } from '../../../cluster/devices/driver.js';
import { allocationOf, claimSpec, type Request } from '../../../cluster/devices/manifests.js';
import { retryOnConflict } from '../../../kube/client/api.js';
import { trackMethods } from '../../runtime/pending-verbs.js';
import type { Moment, ScenarioRuntime } from '../../runtime/runtime.js';
import type { Watched } from './watched.js';
import { writeAndSee } from './writes.js';

/** The scheduler sets it on a claim that it allocates. Kubernetes then frees the devices when the last pod has gone. */
const FINALIZER = 'resource.kubernetes.io/delete-protection';

interface StoredClaim {
  metadata: Stored['metadata'] & { finalizers?: string[] };
  status?: { allocation?: object; reservedFor?: { uid: string }[] };
}

/** A ResourceClaim for simulated devices on one node. Several pods may share it. */
export class TestClaim {
  static {
    trackMethods('claim', this);
  }

  /** The name of its devices' node. */
  readonly node: string;

  /** @internal */
  constructor(
    /** @internal */ readonly runtime: ScenarioRuntime,
    /** @internal */ private readonly driver: SimulatedDriver,
    /** The name of its ResourceClaim. */
    readonly name: string,
    /** @internal */ private readonly request: Request,
  ) {
    this.node = request.node;
  }

  /** @internal */
  get watched(): Watched {
    const { name, runtime } = this;
    const covers: Watched['covers'] = (subject) => subject.name === name && subject.namespace === runtime.namespace;
    return { resource: 'resourceclaims', name, covers };
  }

  /** Changes an annotation, and nothing else. */
  touch(): Promise<Moment> {
    return this.runtime.touch(this.#title, this.#path);
  }

  /** @internal */
  async create(): Promise<void> {
    const { runtime, driver, name } = this;
    const manifest = { metadata: { name, finalizers: [FINALIZER] }, spec: claimSpec(driver.served, this.request) };
    await writeAndSee(runtime, 'resourceclaims', { verb: 'apply', object: this.#title }, () =>
      driver.createClaim(runtime.namespace, manifest, runtime.writing),
    );
  }

  /** @internal Does what the scheduler would for a pod that has gone past it: allocates the claim, and reserves it. */
  async reserveFor({ name, uid }: { name: string; uid: string }): Promise<void> {
    const { runtime } = this;
    const { api, signal, writing } = runtime;
    await writeAndSee(runtime, 'resourceclaims', { verb: 'update', object: this.#title }, () =>
      retryOnConflict(async () => {
        let claim = await api.get<StoredClaim>(this.#path, { signal });
        const { allocation = allocationOf(this.request), reservedFor = [] } = claim.status ?? {};
        // The controller manager reserves a claim that is allocated already, and may have been quicker.
        if (reservedFor.some((pod) => pod.uid === uid)) return claim;
        const basis = () => ({ resourceVersion: claim.metadata.resourceVersion });
        if (!claim.metadata.finalizers?.includes(FINALIZER))
          claim = await api.patch(this.#path, { metadata: { ...basis(), finalizers: [FINALIZER] } }, writing);
        const status = { allocation, reservedFor: [...reservedFor, { resource: 'pods', name, uid }] };
        return api.patch<Stored>(`${this.#path}/status`, { metadata: basis(), status }, writing);
      }),
    );
  }

  get #title(): string {
    return `ResourceClaim/${this.name}`;
  }

  get #path(): string {
    return `${this.driver.claimsIn(this.runtime.namespace)}/${this.name}`;
  }
}
