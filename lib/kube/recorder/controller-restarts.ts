import type { CoreV1Event, V1Lease } from '@kubernetes/client-node';
import type { RestartEntry } from '../../model/history/entry.js';
import { now, sleep } from '../../support/clock.js';
import { ApiError, hasStatus, ignoring } from '../client/api-error.js';
import type { Api } from '../client/api.js';
import { NAMESPACES } from '../objects.js';
import type { Recorder } from './recorder.js';
import type { Recording } from './recording.js';
import { Watch } from './watch.js';

const LEASE = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-controller-manager';
/** Events about nodes are kept in the default namespace. */
const EVENTS = `${NAMESPACES}/default/events`;
const REGISTRATIONS = { fieldSelector: 'reason=RegisteredNode' };
const READ_LEASE_EVERY_MS = 1000;
/** How long a restart may take: the Lease runs out in 15 s, and the new controller then fills its caches. */
const RESTART_MS = 60_000;
/** A node of this age has been registered before, though the event that said so may have expired. */
const OLD_NODE_MS = 300_000;

interface Restart {
  id: number;
  seenAt: number;
  /** The Lease and the nodes that have shown it. One that shows a restart again shows the next one. */
  witnesses: Set<string>;
  hasNodes?: boolean;
  lease?: { renewedAt?: number };
}

/**
 * Records each restart of the controller manager, and each change of its leader. The Lease shows when the old one
 * stopped. The new one registers every node again as it starts work, which shows also where there is no Lease.
 */
export class ControllerRestarts {
  readonly #registered = new Set<string>();
  #last?: Restart;

  constructor(
    private readonly api: Api,
    private readonly recorder: Pick<Recorder, 'nodes'>,
    private readonly recording: Recording,
  ) {}

  /** Follows until the signal fires. Answers with a sentence on what it cannot see, if there is any such thing. */
  async start(signal: AbortSignal): Promise<string | undefined> {
    const [lease, events] = await Promise.all([
      this.api.get<V1Lease>(LEASE, { signal }).catch((error: unknown) => {
        if (!hasStatus(error, 403, 404)) throw error;
        return error;
      }),
      this.#listRegistrations(signal).catch(ignoring(403)),
    ]);
    if (events !== undefined) {
      const follower = {
        onChange: (event: CoreV1Event, gone: boolean) => {
          if (!gone) this.#sawRegistration(event);
        },
        onResumed: () => undefined,
        onExpired: () => this.#listRegistrations(signal),
      };
      new Watch(this.api, EVENTS, events, follower, REGISTRATIONS).run(signal).catch(() => undefined);
    }
    if (!(lease instanceof ApiError)) {
      this.#followLease(lease, signal).catch(() => undefined);
      return undefined;
    }
    const cause =
      lease.status === 404
        ? 'The controller manager has no Lease in kube-system'
        : "This user may not read the controller manager's Lease (the role evictest-watch-leader allows that)";
    return events === undefined
      ? `${cause}, and this user may not read the events of the default namespace. So this watch cannot see a restart of the controller manager.`
      : `${cause}. So this watch can see that it has restarted, but not how long it was away.`;
  }

  async #listRegistrations(signal: AbortSignal): Promise<string> {
    const { items, resourceVersion } = await this.api.list<CoreV1Event>(EVENTS, REGISTRATIONS, {
      signal,
      untimed: true,
    });
    for (const { involvedObject } of items) this.#registered.add(involvedObject.uid ?? '');
    return resourceVersion;
  }

  #sawRegistration({ involvedObject: { name = '', uid = '' }, metadata }: CoreV1Event): void {
    const ageMs =
      new Date(metadata.creationTimestamp ?? 0).getTime() - (this.recorder.nodes.get(name)?.createdAt ?? Infinity);
    const isAgain = this.#registered.has(uid) || ageMs > OLD_NODE_MS;
    this.#registered.add(uid);
    if (!isAgain) return;
    const restart = this.#shownBy(uid);
    if (restart.hasNodes) return;
    restart.hasNodes = true;
    this.#record(restart);
  }

  async #followLease({ spec: first }: V1Lease, signal: AbortSignal): Promise<void> {
    for (let [last, renewedAt]: [V1Lease['spec'], number?] = [first]; ;) {
      await sleep(READ_LEASE_EVERY_MS, signal);
      const { spec } = await this.api
        .get<V1Lease>(LEASE, { signal, patienceMs: 0, untimed: true })
        .catch(() => ({ spec: undefined }));
      // A leader that steps down leaves the Lease with no holder.
      if (!spec?.holderIdentity) continue;
      if (spec.holderIdentity !== last?.holderIdentity) {
        const restart = this.#shownBy(LEASE);
        restart.lease = { renewedAt };
        this.#record(restart);
      }
      if (spec.renewTime !== last?.renewTime) renewedAt = now();
      last = spec;
    }
  }

  #shownBy(witness: string): Restart {
    const last = this.#last;
    const isNew = !last || last.witnesses.has(witness) || now() - last.seenAt > RESTART_MS;
    const restart = isNew ? { id: (last?.id ?? 0) + 1, seenAt: now(), witnesses: new Set<string>() } : last;
    restart.witnesses.add(witness);
    return (this.#last = Object.assign(restart, { seenAt: now() }));
  }

  #record({ id, lease }: Restart): void {
    const { recording, api } = this;
    const timeOf = (clockMs: number) => Math.max(0, recording.timeOf(clockMs));
    const times: Pick<RestartEntry, 'from' | 'awayFrom'> =
      lease?.renewedAt === undefined
        ? { from: timeOf(now() - RESTART_MS) }
        : {
            from: timeOf(lease.renewedAt - READ_LEASE_EVERY_MS - api.link.roundTripMs),
            awayFrom: timeOf(lease.renewedAt),
          };
    recording.record({ type: 'restart', id, sign: lease ? 'lease' : 'nodes', ...times });
  }
}
