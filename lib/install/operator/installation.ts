import type { V1Container, V1Deployment, V1DeploymentSpec, V1Volume } from '@kubernetes/client-node';
import type { Cluster } from '../../cluster/cluster.js';
import { type Container, SERVING_CERTS } from '../../cluster/operators/container.js';
import type { Command, Operator } from '../../cluster/operators/operator.js';
import type { Installed } from '../../cluster/operators/operators.js';
import type { Launcher } from '../../cluster/operators/process.js';
import { titleOf } from '../../input/kinds.js';
import type { KubeObject } from '../../input/objects.js';
import { podSpecOf } from '../../input/pod-spec.js';
import { type Pod, podsPath } from '../../kube/objects.js';
import { now, sleep } from '../../support/clock.js';
import { InputError } from '../../support/input-error.js';
import { markAsSetup } from '../background.js';
import { untilAvailable } from '../setup-pods.js';
import { apply, applySetup, type SetupTarget } from '../setup.js';
import { startsShell } from './arguments.js';
import { deploy, deployedLauncher, type ShippedOperator } from './deployed.js';
import { accountOf, keyOf, lastOfEach, namespaceOf, readInstall } from './manifests.js';
import { PodInputs } from './pod-inputs.js';
import { OperatorWebhooks } from './webhooks.js';

/** No scheduler has this name, so a pod that asks for it stays Pending, and is on no scenario's node. */
const NO_SCHEDULER = 'evictest-operator';
const POD_MS = 60_000;

type Target = SetupTarget & Pick<Cluster, 'operatorHost'>;

type StandIn = ShippedOperator & { run: Command };

/** What the operators of one cluster ship, and its `setup`. Reading them needs no cluster. */
export class Installation implements Installed {
  readonly containers = new Map<string, Container>();
  readonly deployed = new Map<string, Launcher>();
  readonly #operators: (ShippedOperator & { run?: Command })[] = [];
  readonly #objects: KubeObject[];

  constructor(operators: readonly Operator[], setup: readonly KubeObject[]) {
    const shipped = operators.flatMap(({ name, run, install }) => {
      const one = readInstall({ name, install });
      if (one) this.#operators.push({ ...one, name, run, webhooks: new OperatorWebhooks(one) });
      return one?.objects ?? [];
    });
    const own = new Set(this.#operators.flatMap((one) => [one.deployment, ...one.webhooks.objects]).map(keyOf));
    const replaced = new Set(setup.map(keyOf));
    const kept = lastOfEach(shipped).filter((object) => !own.has(keyOf(object)) && !replaced.has(keyOf(object)));
    this.#objects = [...kept, ...setup];
  }

  get isEmpty(): boolean {
    return this.#objects.length + this.#operators.length === 0;
  }

  /** All that needs no operator at work. */
  async begin(target: Target): Promise<void> {
    await applySetup(
      this.#objects.filter((object) => !this.#isGuarded(object)),
      target,
    );
    const [{ say }, pods] = [target, target.operatorHost?.pods];
    for (const { run, ...one } of this.#operators) {
      const { name, webhooks } = one;
      if (webhooks.others.length > 0)
        say(`Left out, as the operator ${name} does not serve them: the webhooks ${webhooks.others.join(', ')}.`);
      if (run) this.containers.set(name, await containerOf({ ...one, run }, target));
      else if (pods) this.deployed.set(name, await deployedLauncher(one, target, pods));
      else await untilAvailable(target.api, titleOf(one.deployment), await deploy(one, target), target.signal);
    }
  }

  /** The custom resources that the operators' webhooks check or complete. */
  async finish(target: Target): Promise<void> {
    const guarded = this.#objects.filter((object) => this.#isGuarded(object));
    if (guarded.length > 0) await applySetup(guarded, target);
  }

  #isGuarded(object: KubeObject): boolean {
    return this.#operators.some(({ webhooks }) => webhooks.guards(object));
  }
}

async function containerOf(standIn: StandIn, target: Target): Promise<Container> {
  const [{ name, run, deployment, container, webhooks }, { api, say, operatorHost }] = [standIn, target];
  if (!operatorHost) throw new Error("An operator is installed only on a cluster that is the run's own.");
  if (startsShell(container))
    say(`${titleOf(deployment)} starts a shell, so the operator ${name} gets only the arguments in its "run".`);
  const pod = await pendingPodOf(standIn, target);
  const { certificate } = webhooks;
  const volumes = (podSpecOf(deployment)?.volumes ?? []) as V1Volume[];
  const inputs = new PodInputs({
    api,
    operator: name,
    pod,
    container: container as unknown as V1Container,
    volumes,
    certificate,
  });
  const usual = Object.entries({ 'tls.crt': certificate.cert, 'tls.key': certificate.key }).flatMap(
    ([file, content]) => (webhooks.objects.length > 0 ? [[`/tmp/${SERVING_CERTS}/${file}`, content] as const] : []),
  );
  return {
    account: accountOf(standIn),
    ...(await inputs.command(run)),
    mountPaths: inputs.mountPaths,
    readFiles: async () => new Map([...usual, ...(await inputs.files())]),
    connectWebhooks: (expose) => webhooks.connect(expose, operatorHost.findAddress, target),
    whyNotServing: (connect) => webhooks.whyNotServing(connect, target),
  };
}

/** An operator may look for its own pod, and for the Deployment above it. So both exist, and the pod never runs. */
async function pendingPodOf({ deployment, container }: StandIn, target: Target): Promise<Pod> {
  const { api, signal } = target;
  const { selector, template } = (deployment.spec ?? {}) as Partial<V1DeploymentSpec>;
  const { serviceAccountName, serviceAccount } = template?.spec ?? {};
  const { name, image, args, env, ports } = container;
  const containers = [{ name, image, args, env, ports }];
  const spec = { serviceAccountName, serviceAccount, containers, schedulerName: NO_SCHEDULER };
  const pending = { ...deployment, spec: { replicas: 1, selector, template: { metadata: template?.metadata, spec } } };
  markAsSetup(pending);
  const path = await apply(pending, target);
  for (const deadline = now() + POD_MS; now() < deadline;) {
    const { items } = await api.list<Pod>(podsPath(namespaceOf(deployment)), {}, { signal });
    const prefix = `${deployment.metadata?.name ?? ''}-`.slice(0, 50);
    const pod = items.find((one) => one.spec?.schedulerName === NO_SCHEDULER && one.metadata.name.startsWith(prefix));
    if (pod) return pod;
    const { status } = await api.get<V1Deployment>(path, { signal });
    const refusal = status?.conditions?.find(({ type }) => type === 'ReplicaFailure')?.message;
    // The account "default" comes a moment after its namespace.
    if (refusal && !refusal.includes('serviceaccount "default"'))
      throw new InputError(`${titleOf(deployment)} cannot make its pod: ${refusal}. Add what it lacks to "install".`);
    await sleep(50, signal);
  }
  throw new InputError(
    `${titleOf(deployment)} has made no pod in ${POD_MS / 1000} s. Is the controller manager at work?`,
  );
}
