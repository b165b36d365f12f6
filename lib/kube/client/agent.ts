import http from 'node:http';
import https, { type AgentOptions } from 'node:https';
import { HttpsProxyAgent } from 'hpagent';
import { HttpProxyAgent } from 'http-proxy-agent';
import { SocksProxyAgent } from 'socks-proxy-agent';
import { proxyFor } from './choose-proxy.js';

/**
 * Go trusts every certificate that it is given as an authority, and Node by default only a root. The switch is
 * left off where no authority is given, because with it Node 20 forgets NODE_EXTRA_CA_CERTS.
 */
export function trusting(ca: AgentOptions['ca']): AgentOptions {
  return ca ? { ca, allowPartialTrustChain: true } : {};
}

/** The way to a server: through the given proxy, else through the environment's, else direct. */
export function agentFor(target: URL, options: AgentOptions = {}, proxy = proxyFor(target)): http.Agent {
  const secure = target.protocol === 'https:';
  if (!proxy) return secure ? new https.Agent(options) : new http.Agent(options);
  // Go always lets a SOCKS proxy resolve the server's name.
  if (proxy.protocol.startsWith('socks')) return new SocksProxyAgent(proxy.href.replace(/^\w+/, 'socks5h'), options);
  // Unlike https-proxy-agent, hpagent does not pass off the proxy's refusal as an answer of the server.
  return secure ? new HttpsProxyAgent({ ...options, proxy }) : new HttpProxyAgent(proxy, options);
}
