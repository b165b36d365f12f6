import { type Pod, podsPath } from '../../kube/objects.js';
import { withDefaultNamespace } from '../../input/release-namespace.js';
import type { Toleration } from '../../model/kubernetes/toleration.js';
import { InputError } from '../../support/input-error.js';
import { TestClaim } from './devices/claim.js';
import type { Devices } from './devices/devices.js';
import { checkFields } from '../../install/check-fields.js';
import type { Installer } from './installer.js';
import type { TestNode } from './node.js';
import type { PodOptions, WorkloadOptions } from './options.js';
import {
  plainPodSpec,
  type PodDefaults,
  readTolerations,
  type TolerationSpec,
  type WorkloadKind,
  workloadManifest,
} from '../../install/idle-pod.js';
import { TestPod } from './pod.js';
import type { ScenarioRuntime } from '../runtime/runtime.js';
import type { StandIn } from './stand-ins.js';
import { onceNamespaceIsReady } from '../../install/admission.js';
import { refuseUnknown } from '../../input/unknown-options.js';
import type { Workload } from './workload.js';

const COMMON_OPTIONS = ['on', 'name', 'namespace', 'tolerates', 'gracePeriodSeconds', 'preStopSeconds', 'wait'];
export const ONLY_OWN_NAMESPACE = `A pod with simulated devices is in the scenario's own namespace. Leave out "namespace".`;
const DEVICE_OPTIONS = ['device', 'deviceTolerates', 'claim'];

/** Makes the pods and workloads that a script describes by options, and not by a manifest. They run none of its code. */
export class IdlePods {
  readonly #standIns = new Set<string>();
  #pods = 0;

  constructor(
    private readonly runtime: ScenarioRuntime,
    private readonly nodes: readonly TestNode[],
    private readonly defaults: PodDefaults,
    private readonly installer: Installer,
    private readonly devices: Devices,
  ) {}

  async pod(options: PodOptions): Promise<TestPod> {
    refuseUnknown('t.pod()', options, [
      ...COMMON_OPTIONS,
      ...DEVICE_OPTIONS,
      'finalizers',
      'labels',
      'scheduled',
      'inert',
    ]);
    const { on = this.nodes, name = `p${(this.#pods += 1)}`, namespace, finalizers, labels } = options;
    const { scheduled = false, inert, wait = !scheduled && !inert } = options;
    const claim = await this.#claimOf(name, options);
    const nodes = [on].flat().filter((node) => node.name === (claim?.node ?? node.name));
    const resourceClaims = claim && [{ name: 'devices', resourceClaimName: claim.name }];
    const manifest = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name, namespace, finalizers, labels },
      spec: { ...this.#spec(options), resourceClaims },
    };
    const { further, signal } = this.runtime;
    if (namespace !== undefined) await this.runtime.write(() => further.openFor([manifest], signal));
    return TestPod.create(this.runtime, manifest, { nodes, bind: !scheduled, inert, claim }, wait);
  }

  async workload(kind: WorkloadKind, options: WorkloadOptions = {}): Promise<Workload> {
    refuseUnknown(`A ${kind}`, options, [...COMMON_OPTIONS, 'replicas', 'spec']);
    const {
      on = this.nodes,
      name = `${kind.toLowerCase()}${this.runtime.nextNumber()}`,
      replicas = 1,
      spec,
      wait,
    } = options;
    const manifest = withDefaultNamespace(
      workloadManifest(kind, name, this.#spec(options), replicas, spec),
      options.namespace,
    );
    if (spec && 'template' in spec)
      throw new InputError(`The "spec" of a ${kind} takes no template. For pods of your own, use t.create().`);
    if (spec) await checkFields(this.runtime.api, [{ ...manifest, spec }]);
    const [workload] = await this.installer.install([manifest], { nodes: [on].flat(), scheduled: false, wait });
    return workload as Workload;
  }

  standIn(workload: StandIn): Promise<Workload> {
    refuseUnknown('t.standIn()', workload, ['kind', 'name', 'tolerates']);
    const { kind, name, tolerates } = workload;
    // One that is a DaemonSet gets that controller's tolerations too. For any other, the kind makes no difference.
    const like = kind === 'DaemonSet' || kind === 'StatefulSet' ? kind : 'Deployment';
    const label = (like === kind ? name : `${kind}-${name}`)
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, '-')
      .slice(0, 45)
      .replace(/-$/, '');
    const unique = this.#standIns.has(label) ? `${label}-${this.runtime.nextNumber()}` : label;
    this.#standIns.add(unique);
    return this.workload(like, { name: unique, tolerates });
  }

  async addedByAdmission(tolerates: TolerationSpec[]): Promise<Toleration[]> {
    const { api, namespace, writing, signal } = this.runtime;
    const body = { metadata: { name: 'dry-run' }, spec: this.#spec({ tolerates }) };
    const send = () => api.create<Pod>(podsPath(namespace), body, { ...writing, query: { dryRun: 'All' } });
    return (await onceNamespaceIsReady(send, signal)).spec?.tolerations?.slice(tolerates.length) ?? [];
  }

  async #claimOf(name: string, { device, deviceTolerates, claim, scheduled, namespace = 'default' }: PodOptions) {
    if (!device && !deviceTolerates && !claim) return undefined;
    if (namespace !== 'default') throw new InputError(ONLY_OWN_NAMESPACE);
    if (claim && (device ?? deviceTolerates))
      throw new InputError('A claim has its own devices and tolerations. Leave out "device" and "deviceTolerates".');
    if (claim && !(claim instanceof TestClaim))
      throw new InputError('"claim" takes what `await t.claim(…)` gives. Is an await missing?');
    if (scheduled) this.devices.checkSchedulable();
    return claim ?? this.devices.claim({ name, device: device ?? [], tolerates: deviceTolerates });
  }

  #spec(options: Pick<PodOptions, 'tolerates' | 'gracePeriodSeconds' | 'preStopSeconds'>) {
    return plainPodSpec(this.defaults, readTolerations(options.tolerates), options);
  }
}
