import { BlockList, isIP } from 'node:net';
import { InputError } from '../../support/input-error.js';

const PROXY_PROTOCOLS = ['http:', 'https:', 'socks5:', 'socks5h:'];

/**
 * The proxy that kubectl would take from the environment. Node's libraries choose by other rules than Go does:
 * they know no address ranges, match a bare domain without its subdomains, and read ALL_PROXY and npm's variables.
 */
export function proxyFor(target: URL, environment = process.env): URL | undefined {
  const variable = (name: string) => environment[name] || environment[name.toLowerCase()] || '';
  const secure = target.protocol === 'https:';
  const name = secure ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const host = target.hostname.replace(/^\[|\]$/g, '');
  const port = target.port || (secure ? '443' : '80');
  const direct = ['127.0.0.0/8', '::1', ...variable('NO_PROXY').toLowerCase().split(',')];
  if (!variable(name) || host === 'localhost' || direct.some((entry) => covers(entry.trim(), host, port)))
    return undefined;
  return parseProxy(variable(name), name);
}

/** `source` is where the text came from. The text is never repeated, as it may hold a password. */
export function parseProxy(text: string, source: string): URL {
  const whole = text.includes('://') ? text : `http://${text}`;
  const proxy = URL.canParse(whole) ? new URL(whole) : undefined;
  if (proxy && PROXY_PROTOCOLS.includes(proxy.protocol)) return proxy;
  throw new InputError(`${source} is not a proxy's URL. Write it as http://HOST:PORT, or with https or socks5.`);
}

/** One entry of NO_PROXY: `*`, an address range, or an address or a domain with an optional port. */
function covers(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (network) return inRange(host, network, Number(bits));
  const [, name = entry, onlyPort = port] = /^\[(.+)\]:(\d+)$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? [];
  if (onlyPort !== port) return false;
  if (isIP(host)) return inRange(host, name);
  const domain = name.replace(/^\*\./, '.');
  return domain !== '' && (domain.startsWith('.') ? host.endsWith(domain) : `.${host}`.endsWith(`.${domain}`));
}

function inRange(address: string, network: string, bits?: number): boolean {
  const [family, width] = isIP(network) === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  if (!isIP(network) || isIP(network) !== isIP(address) || (bits ?? 0) > width) return false;
  const range = new BlockList();
  range.addSubnet(network, bits ?? width, family);
  return range.check(address, family);
}
