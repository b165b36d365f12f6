import type { V1ContainerStatus, V1EnvVar, V1Volume } from '@kubernetes/client-node';
import { finished } from 'node:stream/promises';
import type { PodHost } from '../../cluster/cluster.js';
import type { OperatorLog } from '../../cluster/operators/log.js';
import type { Launcher, OperatorProcess, Program } from '../../cluster/operators/process.js';
import { objectsIn, removeFields } from '../../input/json.js';
import { titleOf } from '../../input/kinds.js';
import { podSpecOf } from '../../input/pod-spec.js';
import { ignoring } from '../../kube/client/api-error.js';
import { withQuery } from '../../kube/client/api.js';
import { NAMESPACES, type Pod, podsPath } from '../../kube/objects.js';
import { sleep } from '../../support/clock.js';
import { DAY_MS } from '../../support/duration.js';
import { markAsSetup } from '../background.js';
import { checkFields } from '../check-fields.js';
import { keepFromWorkers, untilAvailable } from '../setup-pods.js';
import { apply, type SetupTarget } from '../setup.js';
import { accountOf, namespaceOf, type Shipped } from './manifests.js';
import type { OperatorWebhooks } from './webhooks.js';

/** The relay has the API server's certificate, and so must be called by one of the names in it. */
const RELAY_NAME = 'kubernetes';
const KILLED = 137;
const LOOK_MS = 500;
const LAST_LINES_MS = 1000;

export type ShippedOperator = Shipped & { name: string; webhooks: OperatorWebhooks };

const pathOf = ({ metadata }: Pod) => podsPath(metadata.namespace, metadata.name);

/** Creates its Deployment with one replica, and its webhooks. Answers with the path of the Deployment. */
export async function deploy({ deployment, webhooks }: ShippedOperator, target: SetupTarget): Promise<string> {
  const { api, say, signal } = target;
  await checkFields(api, [deployment]);
  const spec = podSpecOf(deployment) ?? {};
  // These spread its replicas, and would keep the one pod from the control-plane node.
  removeFields(spec, 'topologySpreadConstraints');
  removeFields(spec.affinity, 'podAntiAffinity');
  markAsSetup(deployment);
  (await keepFromWorkers(api, [deployment])).forEach(say);

  // The missing Secrets are those that cert-manager, or the platform, would make.
  const { cert, key } = webhooks.certificate;
  const stringData = { 'tls.crt': cert, 'tls.key': key, 'ca.crt': cert };
  for (const { secret } of (spec.volumes ?? []) as V1Volume[]) {
    if (!secret || secret.optional) continue;
    const made = { metadata: { name: secret.secretName }, stringData };
    const secrets = `${NAMESPACES}/${namespaceOf(deployment)}/secrets`;
    await api.create(secrets, made, { signal, untimed: true }).catch(ignoring(409));
  }
  await webhooks.connectInCluster(target);
  return apply({ ...deployment, spec: { ...(deployment.spec as object), replicas: 1 } }, target);
}

export async function deployedLauncher(
  shipped: ShippedOperator,
  target: SetupTarget,
  host: PodHost,
): Promise<Launcher> {
  return {
    account: accountOf(shipped),
    relaySettings: await host.relaySettings(),
    programFor: (relayUrl, signal) =>
      new DeployedProgram(shipped, { ...target, podHost: host, signal }, new URL(relayUrl)),
  };
}

/** An operator that runs from its image, in one pod whose in-cluster configuration leads to the relay. */
class DeployedProgram implements Program {
  #path = '';
  #pod?: Pod;

  constructor(
    private readonly shipped: ShippedOperator,
    private readonly target: SetupTarget & { podHost: PodHost },
    private readonly relay: URL,
  ) {}

  async prepare(): Promise<void> {
    const [{ deployment, container }, { relay }] = [this.shipped, this];
    const spec = podSpecOf(deployment) ?? {};
    const toRelay = { KUBERNETES_SERVICE_HOST: RELAY_NAME, KUBERNETES_SERVICE_PORT: relay.port };
    container.env = [
      ...Object.entries(toRelay).map(([name, value]) => ({ name, value })),
      ...((container.env ?? []) as V1EnvVar[]).filter(({ name }) => !Object.hasOwn(toRelay, name)),
    ];
    spec.hostAliases = [{ ip: relay.hostname, hostnames: [RELAY_NAME] }, ...objectsIn(spec.hostAliases)];
    this.#path = await deploy(this.shipped, this.target);
  }

  /** Its Deployment makes the pod, so this waits for the next one. */
  async launch(log: OperatorLog): Promise<OperatorProcess> {
    const [{ name, deployment, container }, { api, signal }] = [this.shipped, this.target];
    const isNext = (pod: Pod) => pod.metadata.uid !== this.#pod?.metadata.uid && !!this.#statusIn(pod)?.containerID;
    const title = `${titleOf(deployment)} of the operator ${name}`;
    const pod = (this.#pod = (await untilAvailable(api, title, this.#path, signal, isNext)) as Pod);
    const previous = String(Boolean(this.#statusIn(pod)?.lastState?.terminated));
    const path = withQuery(`${pathOf(pod)}/log`, { container: String(container.name), follow: 'true', previous });
    const output = await api.transport.open({ method: 'GET', path, timeoutMs: 20 * DAY_MS }).catch(() => undefined);
    if (output) log.follow(output);
    else log.add(`evictest: cannot read the log of pod ${pod.metadata.name}.`);

    let kill: () => void = () => undefined;
    const killed = new Promise<void>((resolve) => (kill = resolve)).then(() => this.#crash(pod));
    const ended = Promise.race([killed, this.#untilExit(pod)]).then(async (exitCode) => {
      if (output) await finished(output, { signal: AbortSignal.timeout(LAST_LINES_MS) }).catch(() => output.destroy());
      return exitCode;
    });
    return { ended, kill };
  }

  async whyNotReady(): Promise<string | undefined> {
    const { api, podHost, signal } = this.target;
    const lack = await this.shipped.webhooks.whyNotReached(podHost.canConnect, this.target);
    // It may wait for a certificate that it has put into a Secret. A changed pod gets its volumes anew at once.
    const metadata = { annotations: { 'evictest/waited-for': new Date().toISOString().slice(0, 19) } };
    if (lack && this.#pod)
      await api.patch(pathOf(this.#pod), { metadata }, { signal, untimed: true }).catch(ignoring(404));
    return lack;
  }

  close(): void {
    // Its pod goes with the cluster.
  }

  #statusIn({ status }: Pod): V1ContainerStatus | undefined {
    return status?.containerStatuses?.find(({ name }) => name === this.shipped.container.name);
  }

  async #untilExit(pod: Pod): Promise<number> {
    const { api, signal } = this.target;
    try {
      for (;;) {
        await sleep(LOOK_MS, signal);
        const live = await api.get<Pod>(pathOf(pod), { signal, untimed: true });
        const { state, lastState } = this.#statusIn(live) ?? {};
        const end = lastState?.terminated ?? state?.terminated;
        if (end) return end.exitCode;
      }
    } catch {
      return KILLED;
    }
  }

  /**
   * The kubelet waits longer each time before it starts a killed container again, so the pod is deleted. The container
   * is frozen first, or it would be told to stop and could tidy up.
   */
  async #crash(pod: Pod): Promise<number> {
    const { api, podHost, signal } = this.target;
    const send = (name: 'SIGSTOP' | 'SIGKILL') =>
      podHost.sendSignal(pod.spec?.nodeName ?? '', this.#statusIn(pod)?.containerID ?? '', name);
    if (signal.aborted) return KILLED;
    await send('SIGSTOP');
    await api.delete(pathOf(pod), { gracePeriodSeconds: 0 }, { signal, untimed: true });
    // The kubelet may have been quicker.
    await send('SIGKILL').catch(() => undefined);
    return KILLED;
  }
}
