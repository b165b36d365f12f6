import type { V1Service } from '@kubernetes/client-node';
import type { AdmissionRequest, Gate } from '../../../cluster/webhooks/webhook-server.js';
import type { ServiceName } from '../../../install/webhooks.js';
import { ignoring } from '../../../kube/client/api-error.js';
import type { Api } from '../../../kube/client/api.js';
import { NAMESPACES, type Pod, podsPath } from '../../../kube/objects.js';
import { isWorking } from '../../../model/history/lives.js';
import { isSelectedBy, type Labels } from '../../../model/kubernetes/selector.js';
import type { ScenarioRuntime } from '../../runtime/runtime.js';

/**
 * The Service of a webhook, and the pods behind it. It asks the API server at each call: the replacement of an evicted
 * pod comes to the webhook before a watch has shown the eviction.
 */
export class Backend {
  /** The pod that served last. While it still does, no list is needed. */
  #pod?: string;
  #hadService = false;

  /** `written` is as the manifests spell it. */
  constructor(
    private readonly runtime: ScenarioRuntime,
    readonly written: ServiceName,
  ) {}

  get namespace(): string {
    return this.runtime.confinement.namespaceFor(this.written.namespace);
  }

  /** The labels of its pods. Nothing, unless the scenario has a Service of this name that selects pods. */
  async selector(): Promise<Labels | undefined> {
    return (await this.#service(this.runtime.api))?.spec?.selector;
  }

  readonly gate: Gate = async (request, api) => {
    if (!this.#isScenarios(request) || isAlwaysAdmitted(request) || (await this.#isUp(api))) return undefined;
    return `no endpoints available for service "${this.written.name}"`;
  };

  /** A namespaceSelector keeps the rest away, but does not apply to cluster-wide objects. */
  #isScenarios({ namespace, name = '', kind: { kind } }: AdmissionRequest): boolean {
    const { timeline, namespaces } = this.runtime;
    if (namespace) return namespaces.includes(namespace);
    if (kind === 'Node') return timeline.nodes.has(name);
    return timeline.applied.includes(`${kind}/${name}`);
  }

  async #service(api: Api): Promise<V1Service | undefined> {
    const { namespace, written, runtime } = this;
    if (!runtime.namespaces.includes(namespace)) return undefined;
    const path = `${NAMESPACES}/${namespace}/services/${encodeURIComponent(written.name)}`;
    const service = await api.get<V1Service>(path).catch(ignoring(404));
    this.#hadService ||= service !== undefined;
    return service;
  }

  async #isUp(api: Api): Promise<boolean> {
    const service = await this.#service(api);
    if (!service) return !this.#hadService;
    const [selector, publishNotReadyAddresses] = [service.spec?.selector, service.spec?.publishNotReadyAddresses];
    if (!selector) return true;
    const serves = ({ metadata, spec, status }: Pod) =>
      isSelectedBy({ matchLabels: selector }, metadata.labels ?? {}) &&
      !metadata.deletionTimestamp &&
      status?.phase === 'Running' &&
      (publishNotReadyAddresses === true ||
        !!status.conditions?.some((one) => one.type === 'Ready' && one.status === 'True')) &&
      isWorking(this.runtime.timeline.nodes.get(spec?.nodeName ?? ''));

    const last = this.#pod && (await api.get<Pod>(podsPath(this.namespace, this.#pod)).catch(ignoring(404)));
    if (last && serves(last)) return true;
    const labelSelector = Object.entries(selector)
      .map((pair) => pair.join('='))
      .join();
    const { items } = await api.list<Pod>(podsPath(this.namespace), { labelSelector });
    this.#pod = items.find(serves)?.metadata.name;
    return items.some(serves);
  }
}

/**
 * A real kubelet would try its writes again until they pass, and admitting them makes both kinds of node act alike.
 * Only an event tells which webhook refused a controller's pod.
 */
function isAlwaysAdmitted({ subResource, operation, kind: { kind }, oldObject }: AdmissionRequest): boolean {
  const endsDeletion = kind === 'Pod' && operation === 'DELETE' && !!oldObject?.metadata?.deletionTimestamp;
  return subResource === 'status' || endsDeletion || kind === 'Event';
}
