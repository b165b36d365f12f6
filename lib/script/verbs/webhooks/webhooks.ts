import type { Endpoint, Gate, WebhookServer } from '../../../cluster/webhooks/webhook-server.js';
import { untilReady } from '../../../cluster/readiness.js';
import { hookOf } from '../../../input/hooks.js';
import { type JsonObject, objectsIn, valueAt } from '../../../input/json.js';
import { isA, titleOf } from '../../../input/kinds.js';
import type { KubeObject } from '../../../input/objects.js';
import { podLabelsOf } from '../../../input/pod-spec.js';
import type { Wanted } from '../../../install/sort-out.js';
import {
  isBehind,
  isWebhookConfiguration,
  pointedAt,
  policyFromHook,
  type ServiceName,
  serviceOf,
  webhooksOf,
  withNamespacesIn,
} from '../../../install/webhooks.js';
import { ignoring } from '../../../kube/client/api-error.js';
import { Watch } from '../../../kube/recorder/watch.js';
import { hasEnded, isWorking } from '../../../model/history/lives.js';
import { isSelectedBy, requirementsOf } from '../../../model/kubernetes/selector.js';
import { now } from '../../../support/clock.js';
import { InputError, messageOf } from '../../../support/input-error.js';
import type { ScenarioRuntime } from '../../runtime/runtime.js';
import { Skip } from '../../runtime/stopping.js';
import { START_MS, untilWorkloadsStart } from '../../runtime/until-started.js';
import type { TestPod } from '../pod.js';
import { Workload } from '../workload.js';
import { Backend } from './backend.js';

type Made = TestPod | Workload | undefined;
type Create = (wanted: readonly Wanted[]) => Promise<Map<Wanted, Made>>;

/** Each configuration gets a webhook of this name, which shows when the API server has begun to use it. */
const PROBE = 'loaded.evictest.invalid';
const PROBE_LABEL = 'evictest/probe';
const CLUSTER_ROLES = '/apis/rbac.authorization.k8s.io/v1/clusterroles';
const LOAD_SECONDS = 40;
/** A hook Job writes a caBundle once. A controller that does so keeps writing it back. */
const MOST_REPAIRS = 3;

/** Creates a scenario's admission webhooks, with a stand-in for their servers. */
export class Webhooks {
  /** `ended` fires when the history has ended. From then on no webhook is down, so none holds up the undo. */
  constructor(
    private readonly runtime: ScenarioRuntime,
    private readonly server: WebhookServer | undefined,
    private readonly ended: AbortSignal,
  ) {}

  /**
   * Creates objects of this chart. Webhooks come once their own pods are ready, so that they cannot keep those from
   * starting. The custom resources that they are there for come last.
   */
  async createWith(
    wanted: readonly Wanted[],
    chart: readonly KubeObject[],
    create: Create,
  ): Promise<Map<Wanted, Made>> {
    const configurations = wanted.filter(({ object }) => isWebhookConfiguration(object));
    if (configurations.length === 0) return create(wanted);
    const written = configurations.map(({ object }) => object);
    const behind = wanted.filter(({ object, isOwnKind }) => isBehind(object, isOwnKind, written));
    const [since, late] = [this.runtime.now(), new Set([...configurations, ...behind])];
    const created = await create(wanted.filter((one) => !late.has(one)));
    const workloads = [...created.values()].filter((one) => one instanceof Workload);

    const prepared = [];
    for (const one of configurations) prepared.push({ one, ...(await this.#prepare(one.object, chart)) });
    for (const backend of prepared.flatMap(({ backends }) => backends))
      await this.#untilServing(backend, workloads, since);
    for (const { one, object, untilLoaded } of prepared) {
      const [made] = (await create([{ ...one, object }])).values();
      created.set(one, made);
      if (!(made instanceof Workload)) continue;
      await untilLoaded();
      this.#keepPointed(made.created);
    }
    return new Map([...created, ...(await create(behind))]);
  }

  async #prepare(configuration: KubeObject, chart: readonly KubeObject[]) {
    const { runtime } = this;
    const { confinement } = runtime;
    const releases = releaseNamespacesOf(configuration, chart);
    const asWritten = (namespace: string) => (releases.includes(namespace) ? 'default' : namespace);
    const namespaceFor = (namespace: string) => confinement.namespaceFor(asWritten(namespace));
    const policy = policyFromHook(configuration, chart);
    const [backends, webhooks] = [[] as Backend[], [] as JsonObject[]];
    for (const webhook of webhooksOf(configuration)) {
      const service = serviceOf(webhook);
      const backend = service && new Backend(runtime, { ...service, namespace: asWritten(service.namespace) });
      if (backend && (await backend.selector())) backends.push(backend);
      else if (!comesLater(service, configuration, chart)) {
        const why = service ? `the scenario has no Service ${service.name} that selects its pods` : 'it has a url';
        runtime.note(`The webhook ${String(webhook.name)} counts as always up, because ${why}. It is not called.`);
      }
      const matchExpressions = requirementsOf(webhook.namespaceSelector ?? {}).map((one) =>
        one.key === 'kubernetes.io/metadata.name' ? { ...one, values: one.values?.map(asWritten) } : one,
      );
      const conditions = objectsIn(webhook.matchConditions).map((one) => ({
        ...one,
        expression: withNamespacesIn(String(one.expression), namespaceFor),
      }));
      webhooks.push({
        ...pointedAt(webhook, await this.#serve(backend?.gate)),
        namespaceSelector: confinement.namespaceSelectorFor({ matchExpressions }),
        ...(conditions.length > 0 && { matchConditions: conditions }),
        ...(policy && { failurePolicy: policy }),
      });
    }
    const { probe, untilLoaded } = await this.#probeFor(configuration);
    // cert-manager and OpenShift would put their own caBundle in place of ours.
    const annotations = Object.fromEntries(
      Object.entries(configuration.metadata?.annotations ?? {}).filter(
        ([key]) => !/\/inject-(ca|apiserver-ca)/.test(key),
      ),
    );
    const metadata = { ...configuration.metadata, annotations };
    return { object: { ...configuration, metadata, webhooks: [...webhooks, probe] }, backends, untilLoaded };
  }

  async #serve(gate: Gate = () => Promise.resolve(undefined)): Promise<Endpoint> {
    try {
      if (!this.server) throw new Error('the cluster is not its own');
      return await this.server.serve(gate, this.ended);
    } catch (error) {
      this.ended.throwIfAborted();
      throw new Skip(
        `it has an admission webhook, and the stand-in for its server cannot start here (${messageOf(error)}). Use --cluster embedded`,
      );
    }
  }

  /** The API server loads a configuration a moment after its creation, and only a call shows that it has. */
  async #probeFor(configuration: KubeObject) {
    const { api, signal, namespace } = this.runtime;
    const labels = { [PROBE_LABEL]: `${namespace}-${this.runtime.nextId()}` };
    let wasCalled = false;
    const endpoint = await this.#serve(() => Promise.resolve(void (wasCalled = true)));
    const rule = { apiGroups: ['rbac.authorization.k8s.io'], apiVersions: ['v1'], resources: ['clusterroles'] };
    const probe = {
      name: PROBE,
      rules: [{ ...rule, operations: ['CREATE'] }],
      objectSelector: { matchLabels: labels },
      failurePolicy: 'Fail',
      sideEffects: 'None',
      admissionReviewVersions: ['v1', 'v1beta1'],
    };
    const ask = async () => {
      const role = { metadata: { name: PROBE, labels } };
      const settings = { query: { dryRun: 'All' }, signal, untimed: true };
      const refusal = await api.create(CLUSTER_ROLES, role, settings).then(() => undefined, messageOf);
      // Another of its webhooks may refuse this request first.
      const isOwnRefusal = webhooksOf(configuration).some(({ name }) => refusal?.includes(`"${String(name)}"`));
      if (!wasCalled && !(isOwnRefusal && !refusal?.includes('failed calling')))
        throw new Error(refusal ?? 'the API server has not loaded it');
    };
    return {
      probe: pointedAt(probe, endpoint),
      untilLoaded: () => untilReady(titleOf(configuration), LOAD_SECONDS, signal, ask, 20),
    };
  }

  /** If its pods cannot start, it only stops waiting. The install then says why, unless that was meant. */
  async #untilServing(backend: Backend, workloads: readonly Workload[], since: number): Promise<void> {
    const { runtime } = this;
    const selector = { matchLabels: await backend.selector() };
    const own = workloads.filter(
      ({ created }) =>
        created.metadata?.namespace === backend.namespace && isSelectedBy(selector, podLabelsOf(created) ?? {}),
    );
    await untilWorkloadsStart(runtime, own, since).catch((error: unknown) => {
      if (!(error instanceof InputError)) throw error;
    });
    const pods = [...runtime.timeline.pods.values()].filter(
      ({ namespace, traits }) => namespace === backend.namespace && isSelectedBy(selector, traits.labels ?? {}),
    );
    const isComing = (pod: (typeof pods)[number]) =>
      isWorking(pod.node) && pod.deletedAt === undefined && !hasEnded(pod) && !pod.trouble;
    await runtime.until(() => pods.some(({ ready }) => ready) || !pods.some(isComing), runtime.allow(START_MS));
  }

  /** On real nodes, a chart's own Job or controller writes the caBundle of its real server. */
  #keepPointed(created: KubeObject): void {
    const { api, recording } = this.runtime;
    const [name, resourceVersion] = [created.metadata?.name ?? '', String(created.metadata?.resourceVersion)];
    const collection = `/apis/${created.apiVersion}/${created.kind.toLowerCase()}s`;
    const ours = new Map(webhooksOf(created).map((webhook) => [webhook.name, webhook.clientConfig]));
    const giveUp = (cause: string) => {
      if (!this.ended.aborted)
        recording.doubt(
          'interference',
          now(),
          `${titleOf(created)} could not be kept pointed at the stand-in: ${cause}`,
        );
    };
    let repairs = 0;
    const onChange = (seen: KubeObject, gone: boolean) => {
      const webhooks = webhooksOf(seen).map((one) => ({
        ...one,
        clientConfig: ours.get(one.name) ?? one.clientConfig,
      }));
      if (gone || JSON.stringify(webhooks) === JSON.stringify(webhooksOf(seen))) return;
      if ((repairs += 1) > MOST_REPAIRS) {
        giveUp('something keeps changing its clientConfig');
        return;
      }
      const patch = { metadata: { resourceVersion: seen.metadata?.resourceVersion }, webhooks };
      api
        .patch(`${collection}/${encodeURIComponent(name)}`, patch)
        .catch(ignoring(404, 409))
        .catch((error: unknown) => giveUp(messageOf(error)));
    };
    const follower = { onChange, onResumed: () => undefined, onExpired: () => Promise.resolve('0') };
    new Watch(api, collection, resourceVersion, follower, { fieldSelector: `metadata.name=${name}` })
      .run(this.ended)
      .catch((error: unknown) => giveUp(messageOf(error)));
  }
}

/** Where a Service has no namespace, the one that its webhook names is the one that the chart is installed in. */
function releaseNamespacesOf(configuration: KubeObject, chart: readonly KubeObject[]): string[] {
  const services = chart.filter((object) => isA(object, 'Service'));
  const has = (name: string, namespace?: string) =>
    services.some(
      (one) => one.metadata?.name === name && (valueAt(one, ['metadata', 'namespace']) ?? undefined) === namespace,
    );
  return webhooksOf(configuration)
    .flatMap((webhook) => serviceOf(webhook) ?? [])
    .filter(({ name, namespace }) => has(name, undefined) && !has(name, namespace))
    .map(({ namespace }) => namespace);
}

/** A configuration that is a Helm hook may be created before the chart's Services. */
function comesLater(
  service: ServiceName | undefined,
  configuration: KubeObject,
  chart: readonly KubeObject[],
): boolean {
  return !!hookOf(configuration) && chart.some((one) => isA(one, 'Service') && one.metadata?.name === service?.name);
}
