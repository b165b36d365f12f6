import { now, sleep } from '../../support/clock.js';
import type { ApiRequest } from '../relay/request.js';

const START_UP_MS = 60_000;
/** How long it must have asked for nothing new. The less it has shown that it will see a taint, the longer. */
const QUIET_MS = { asBefore: 0, watchesAll: 300, likely: 1000, unclear: 10_000 };
const NEEDS_CRD = '. If it needs a CRD, add that to "setup"';
/** A leader renews its Lease every few seconds. */
const LEADS = 'renew a Lease';

/** What one process of an operator has asked of the API server, which is all that can show that it is at work. */
export class StartUp {
  readonly #seen = new Set<string>();
  #newsAt = now();
  #refusal?: string;
  /** All that it had done by the time that it was at work. */
  #routine?: string[];
  #waitsForLease = false;

  /** `earlier` is the process that this one replaces. */
  constructor(
    private readonly hasTimers: boolean,
    private readonly earlier?: Pick<StartUp, 'routine'>,
  ) {}

  get routine(): readonly string[] {
    return this.#routine ?? [];
  }

  saw(request: ApiRequest | undefined, status: number): void {
    if (this.#routine || !request) return;
    const { method, resource, name, namespace, isWatch } = request;
    if (resource === 'leases' && namespace !== 'kube-node-lease' && !isWatch) {
      if (status < 300) this.#waitsForLease = method === 'GET' && name !== undefined && !this.#seen.has(LEADS);
      if (status < 300 && method !== 'GET') this.#add(LEADS);
    } else if (status >= 400)
      this.#refusal = `${method} of ${resource} was answered with ${status}${status === 403 ? '' : NEEDS_CRD}`;
    else if (isWatch) this.#add(`watch ${resource}`);
    else if (method === 'GET') this.#add(`${this.#seen.has(`read ${resource}`) ? 'poll' : 'read'} ${resource}`);
  }

  /** Answers with what is missing, if it is not at work in time. That continues the words "the operator". */
  async untilAtWork(signal: AbortSignal, whyNotReady?: () => Promise<string | undefined>): Promise<string | undefined> {
    const deadline = now() + START_UP_MS;
    const isQuiet = () => now() >= this.#newsAt + this.#quietMs();
    for (;;) {
      while (!isQuiet()) {
        if (now() > deadline) return this.#missing();
        await sleep(20, signal);
      }
      const lack = await whyNotReady?.();
      if (!lack && isQuiet()) break;
      if (lack && now() > deadline) return `${lack}. It had ${START_UP_MS / 1000} s`;
      // Its controllers may start only with its webhooks.
      if (lack) this.#newsAt = now() - Math.max(0, this.#quietMs() - QUIET_MS.likely);
      await sleep(50, signal);
    }
    this.#routine = [...this.#seen].filter((what) => what === LEADS || /^(watch .*|read (nodes|pods))$/.test(what));
    return undefined;
  }

  #add(what: string): void {
    if (!this.#seen.has(what)) this.#newsAt = now();
    this.#seen.add(what);
  }

  #quietMs(): number {
    const [seen, before] = [[...this.#seen], this.earlier?.routine ?? []];
    const has = (what: string) => this.#seen.has(what);
    if (before.includes(LEADS) && !has(LEADS)) return Infinity;
    if (!seen.some((what) => /^(watch|read) /.test(what))) return Infinity;
    if (this.#waitsForLease) return QUIET_MS.unclear;
    if (before.length > 0) return before.every(has) ? QUIET_MS.asBefore : QUIET_MS.unclear;
    if (has('watch nodes') && has('watch pods')) return QUIET_MS.watchesAll;
    const isLikely = this.hasTimers
      ? has('watch nodes') || has('poll nodes')
      : seen.some((what) => /^(watch|poll) /.test(what));
    return isLikely ? QUIET_MS.likely : QUIET_MS.unclear;
  }

  #missing(): string {
    const time = `in ${START_UP_MS / 1000} s`;
    if (this.#waitsForLease) return `did not become the leader ${time}. Turn its leader election off`;
    if (this.#refusal) return `read nothing from the cluster ${time}: its ${this.#refusal}`;
    return `read nothing from the cluster ${time}. It must use the kubeconfig that the variable KUBECONFIG names`;
  }
}
