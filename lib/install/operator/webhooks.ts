import type { V1Service, V1ServiceSpec } from '@kubernetes/client-node';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { connect as secure } from 'node:tls';
import type { PodHost } from '../../cluster/cluster.js';
import type { Expose } from '../../cluster/operators/container.js';
import { selfSignedFor, type ServingCertificate } from '../../cluster/webhooks/certificate.js';
import type { HostAddress } from '../../cluster/webhooks/webhook-server.js';
import { isObject, type JsonObject, objectsIn, removeFields, valueAt } from '../../input/json.js';
import { defines, isA } from '../../input/kinds.js';
import type { KubeObject } from '../../input/objects.js';
import { podLabelsOf, podSpecOf } from '../../input/pod-spec.js';
import { NAMESPACES } from '../../kube/objects.js';
import { isSelectedBy } from '../../model/kubernetes/selector.js';
import { InputError, messageOf } from '../../support/input-error.js';
import { apply, type SetupTarget } from '../setup.js';
import { isBehind, isWebhookConfiguration, pointedAt, serviceOf, webhooksOf } from '../webhooks.js';
import { namespaceOf, type Shipped } from './manifests.js';

const CONVERSION = ['spec', 'conversion', 'webhook'];
const HANDSHAKE_MS = 5000;

/** A webhook that the operator serves. */
interface Served {
  /** The configuration or the CustomResourceDefinition that has it. */
  owner: KubeObject;
  webhook: JsonObject;
  service: KubeObject;
  /** In the operator's container. */
  port: number;
}

const hooksOf = (object: object) => [...webhooksOf(object as KubeObject), valueAt(object, CONVERSION)].filter(isObject);
const hostOf = (service: KubeObject) => `${service.metadata?.name ?? ''}.${namespaceOf(service)}.svc`;
const specOf = (service: KubeObject) => service.spec as Partial<V1ServiceSpec> | undefined;
const calledPortOf = (webhook: JsonObject) => Number(valueAt(webhook, ['clientConfig', 'service', 'port']) ?? 443);
const authoritiesOf = (webhook: unknown) =>
  Buffer.from((valueAt(webhook, ['clientConfig', 'caBundle']) as string | null) ?? '', 'base64').toString();

/** An operator's admission and conversion webhooks. */
export class OperatorWebhooks {
  readonly certificate: ServingCertificate;
  readonly #served: Served[];
  /** For each port and Service, where the API server has one of its webhooks. */
  readonly #paths = new Map<string, Served & { path: string }>();

  /** Until `connect`, a definition is without its conversion. */
  constructor({ objects, deployment }: Shipped) {
    const services = objects.filter((object) => selects(object, deployment));
    this.certificate = selfSignedFor('127.0.0.1', services.map(hostOf));
    this.#served = objects
      .filter((object) => isWebhookConfiguration(object) || isA(object, 'CustomResourceDefinition'))
      .flatMap((owner) =>
        hooksOf(owner).flatMap((webhook) => {
          const { name, namespace } = serviceOf(webhook) ?? {};
          const service = services.find((one) => one.metadata?.name === name && namespaceOf(one) === namespace);
          return service ? { owner, webhook, service, port: targetPortOf(webhook, service, deployment) } : [];
        }),
      );
    for (const { owner } of this.#served) removeFields(owner.spec, 'conversion');
  }

  /** What `connect` creates. */
  get objects(): KubeObject[] {
    return this.#served.flatMap(({ owner, service }) => (isWebhookConfiguration(owner) ? [owner, service] : [service]));
  }

  /** The names of the webhooks that share a configuration with the operator's, and that another program serves. */
  get others(): string[] {
    const all = [...new Set(this.objects)].flatMap(webhooksOf);
    return all.filter((one) => !this.#served.some(({ webhook }) => webhook === one)).map(({ name }) => String(name));
  }

  /** Whether it is a custom resource that can be created only when the operator is at work. */
  guards(object: KubeObject): boolean {
    const owners = this.#served.map(({ owner }) => owner);
    return isBehind(object, false, owners) || owners.some((owner) => defines(owner, object));
  }

  /**
   * For an operator on this machine. Its Service becomes an ExternalName, so that a certificate which the operator
   * makes for that Service is accepted too.
   */
  async connect(expose: Expose, findAddress: () => Promise<HostAddress>, target: SetupTarget): Promise<void> {
    if (this.#served.length === 0) return;
    const [address, exposed] = [await findAddress(), new Map<number, number>()];
    for (const port of new Set(this.#served.map((one) => one.port))) exposed.set(port, await expose(port, address));
    const spec = { type: 'ExternalName', externalName: address.host };
    await this.#register({ spec }, ({ port }) => exposed.get(port), target);
  }

  /** For an operator in a pod. */
  connectInCluster(target: SetupTarget): Promise<void> {
    return this.#register({}, ({ webhook }) => calledPortOf(webhook), target);
  }

  /** For an operator in a pod. The answer continues the words "the operator". */
  async whyNotReached(canConnect: PodHost['canConnect'], { api }: SetupTarget): Promise<string | undefined> {
    for (const { webhook, service, port } of this.#paths.values()) {
      const path = `${NAMESPACES}/${namespaceOf(service)}/services/${service.metadata?.name ?? ''}`;
      const { spec } = await api.get<V1Service>(path, { untimed: true });
      if (spec?.clusterIP !== 'None' && !(await canConnect(spec?.clusterIP ?? '', calledPortOf(webhook))))
        return `cannot be reached at ${hostOf(service)}: its pod must be ready, and listen on port ${port}`;
    }
    return undefined;
  }

  async #register(ofService: object, portOf: (one: Served) => number | undefined, target: SetupTarget): Promise<void> {
    for (const service of new Set(this.#served.map((one) => one.service)))
      await apply({ ...service, ...ofService }, target);

    const clientConfigOf = ({ webhook, ...one }: Served) => ({
      service: { ...(valueAt(webhook, ['clientConfig', 'service']) as object), port: portOf({ webhook, ...one }) },
      caBundle: Buffer.from(`${this.certificate.cert}\n${authoritiesOf(webhook)}`).toString('base64'),
    });
    for (const owner of new Set(this.#served.map((one) => one.owner))) {
      const own = this.#served.filter((one) => one.owner === owner);
      const webhooks = own.map((one) => pointedAt(one.webhook, clientConfigOf(one)));
      const conversion = { strategy: 'Webhook', webhook: { ...webhooks[0], timeoutSeconds: undefined } };
      const path = await apply(
        isWebhookConfiguration(owner)
          ? { ...owner, webhooks }
          : { ...owner, spec: { ...(owner.spec as object), conversion } },
        target,
      );
      for (const one of own) this.#paths.set(`${hostOf(one.service)}:${one.port}`, { ...one, path });
    }
  }

  /** Shakes hands as the API server would. The answer continues the words "the operator". */
  async whyNotServing(connect: (port: number) => Promise<Socket>, { api }: SetupTarget): Promise<string | undefined> {
    for (const { webhook, service, port, path } of this.#paths.values()) {
      const socket = await connect(port).catch(() => undefined);
      if (!socket) return `does not listen on port ${port}, where its manifests send the calls to its webhooks`;
      try {
        socket.on('error', () => undefined);
        const live = hooksOf(await api.get(path, { untimed: true })).find(({ name }) => name === webhook.name);
        const client = secure({ socket, servername: hostOf(service), ca: authoritiesOf(live) });
        await once(
          client.on('error', () => undefined),
          'secureConnect',
          { signal: AbortSignal.timeout(HANDSHAKE_MS) },
        );
        client.end();
      } catch (error) {
        socket.destroy();
        return `has no certificate on port ${port} that the API server accepts for ${hostOf(service)}: ${messageOf(error)}`;
      }
    }
    return undefined;
  }
}

function selects(object: KubeObject, deployment: KubeObject): boolean {
  const matchLabels = isA(object, 'Service') && specOf(object)?.selector;
  if (!matchLabels || namespaceOf(object) !== namespaceOf(deployment)) return false;
  return isSelectedBy({ matchLabels }, podLabelsOf(deployment) ?? {});
}

function targetPortOf(webhook: JsonObject, service: KubeObject, deployment: KubeObject): number {
  const called = calledPortOf(webhook);
  const entry = specOf(service)?.ports?.find(({ port }) => port === called);
  const target = entry?.targetPort ?? entry?.port;
  const named = objectsIn(podSpecOf(deployment)?.containers).flatMap(({ ports }) => objectsIn(ports));
  const port = typeof target === 'string' ? named.find(({ name }) => name === target)?.containerPort : target;
  if (typeof port === 'number') return port;
  throw new InputError(
    `A webhook calls port ${called} of ${hostOf(service)}, which leads to no port of the operator. Correct the "ports" of that Service.`,
  );
}
