import { freePort } from '../free-port.js';
import type { Container } from './container.js';

const ELECTION = /^(--?(?:enable-)?leader-elect(?:ion)?)(=true)?$/;
const FLAG_AND_VALUE = /^(--?[\w.-]+=)?(.*)$/s;
/** An address that stands for all of the machine's. */
const EVERY_ADDRESS = /^(?:0\.0\.0\.0|\[::\])?:(\d+)$/;

export interface OnHost extends Pick<Container, 'args' | 'env'> {
  /** The free port that takes the place of each one that was written. */
  ports: Map<number, number>;
  isElectionOff: boolean;
}

/** A container's arguments and variables for a program with no sandbox, whose files are under `root`. */
export async function onHost(
  { args, env, mountPaths }: Pick<Container, 'args' | 'env' | 'mountPaths'>,
  root: string,
): Promise<OnHost> {
  const partsOf = (word: string) => FLAG_AND_VALUE.exec(word)?.slice(1) ?? [];
  const portIn = (word: string) => Number(EVERY_ADDRESS.exec(partsOf(word)[1] ?? '')?.[1]);
  const ports = new Map<number, number>();
  for (const port of new Set([...args, ...Object.values(env)].map(portIn))) if (port) ports.set(port, await freePort());

  const moved = (word: string) => {
    const [[flag = '', value = ''], port] = [partsOf(word), ports.get(portIn(word))];
    if (port) return `${flag}127.0.0.1:${port}`;
    if (portIn(word) === 0) return `${flag}127.0.0.1:0`;
    if (value === '0.0.0.0') return `${flag}127.0.0.1`;
    return mountPaths.some((mount) => `${value}/`.startsWith(`${mount}/`)) ? `${flag}${root}${value}` : word;
  };
  return {
    // Outside a pod, controller-runtime finds no namespace for its Lease, and exits.
    args: args.map((word) => moved(word).replace(ELECTION, '$1=false')),
    env: Object.fromEntries(Object.entries(env).map(([name, value]) => [name, moved(value)])),
    ports,
    isElectionOff: args.some((word) => ELECTION.test(word)),
  };
}
