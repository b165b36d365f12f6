import type {
  V1Container,
  V1DownwardAPIProjection,
  V1EnvVarSource,
  V1KeyToPath,
  V1Volume,
} from '@kubernetes/client-node';
import { join } from 'node:path';
import type { Container, Files } from '../../cluster/operators/container.js';
import type { Command } from '../../cluster/operators/operator.js';
import type { ServingCertificate } from '../../cluster/webhooks/certificate.js';
import { valueAt } from '../../input/json.js';
import { ignoring } from '../../kube/client/api-error.js';
import type { Api } from '../../kube/client/api.js';
import type { Pod } from '../../kube/objects.js';
import { InputError } from '../../support/input-error.js';
import { argumentsOf, expanded } from './arguments.js';

type Kind = 'ConfigMap' | 'Secret';
type Data = Map<string, string | Buffer>;

/** A ConfigMap or a Secret, as a pod names it. */
interface Reference {
  name?: string;
  optional?: boolean;
  key?: string;
  items?: V1KeyToPath[];
}

/** A volume, or one of the sources of a projected one. */
interface Source {
  configMap?: Reference;
  secret?: Reference;
  downwardAPI?: Partial<V1DownwardAPIProjection>;
}

/** The fields that a pod gets when it runs. */
const OF_A_RUNNING_POD = /^status\.(pod|host)IPs?$/;

interface Parts {
  api: Api;
  operator: string;
  pod: Pod;
  container: V1Container;
  volumes: V1Volume[];
  /** It fills a Secret that cert-manager, or the platform, would fill. */
  certificate: ServingCertificate;
}

/** The variables, arguments and files that a kubelet would give an operator's container, from the cluster's objects. */
export class PodInputs {
  constructor(private readonly parts: Parts) {}

  /** A variable in the `env` of `run` is not looked up, so it can take the place of a missing Secret. */
  async command(run: Command): Promise<Pick<Container, 'args' | 'env'>> {
    const { operator, container } = this.parts;
    const [env, secret] = [new Map<string, string>(), new Set<string>()];
    for (const { prefix = '', configMapRef, secretRef } of container.envFrom ?? []) {
      const { name, optional }: Reference = [secretRef, configMapRef].find(Boolean) ?? {};
      for (const [key, value] of await this.#needed(secretRef ? 'Secret' : 'ConfigMap', name, optional)) {
        env.set(prefix + key, value.toString());
        if (secretRef) secret.add(prefix + key);
      }
    }
    for (const { name, value, valueFrom } of container.env ?? []) {
      if (Object.hasOwn(run.env, name)) continue;
      const found = valueFrom ? await this.#valueFrom(valueFrom) : expanded(value ?? '', (used) => env.get(used));
      if (found !== undefined) env.set(name, found);
      if (valueFrom?.secretKeyRef ?? [...secret].some((used) => value?.includes(`$(${used})`))) secret.add(name);
    }

    const inArgument = (name: string) => {
      const own = Object.hasOwn(run.env, name) ? run.env[name] : undefined;
      if (own === undefined ? !secret.has(name) : !own.includes('${')) return own ?? env.get(name);
      throw new InputError(
        `An argument of the operator ${operator} has $(${name}), which may be a secret, and other users of the machine can read a command line. Give that flag a value for tests in "run".`,
      );
    };
    return {
      args: argumentsOf({ command: container.command, args: container.args }, run).map((word) =>
        expanded(word, inArgument),
      ),
      env: Object.fromEntries(env),
    };
  }

  get mountPaths(): string[] {
    return this.#mounts().map(({ mountPath }) => join(mountPath, '.').replace(/\/$/, ''));
  }

  async files(): Promise<Files> {
    const files: Files = new Map();
    for (const { mountPath, subPath = '', sources } of this.#mounts())
      for (const source of sources)
        for (const [path, content] of await this.#filesOf(source))
          if (!subPath || `${path}/`.startsWith(`${subPath}/`))
            files.set(join('/', mountPath, path.slice(subPath.length)), content);
    return files;
  }

  #mounts() {
    const { container, volumes } = this.parts;
    return (container.volumeMounts ?? []).flatMap(({ name, mountPath, subPath }) => {
      const { configMap, secret, downwardAPI, projected }: Partial<V1Volume> =
        volumes.find((one) => one.name === name) ?? {};
      if (![configMap, secret, downwardAPI, projected].some(Boolean)) return [];
      const ofSecret = secret && { name: secret.secretName, optional: secret.optional, items: secret.items };
      const sources: Source[] = projected?.sources ?? [{ configMap, downwardAPI, secret: ofSecret }];
      return { mountPath, subPath, sources };
    });
  }

  async #filesOf({ configMap, secret, downwardAPI }: Source): Promise<Data> {
    if (downwardAPI)
      return new Map(downwardAPI.items?.map(({ path, fieldRef }) => [path, this.#field(fieldRef?.fieldPath ?? '')]));
    const source = secret ?? configMap;
    if (!source) return new Map();
    const data = secret
      ? await this.#secretOrCertificate(secret)
      : await this.#needed('ConfigMap', source.name, source.optional);
    if (!source.items) return data;
    return new Map(source.items.flatMap(({ key, path }) => (data.has(key) ? [[path, data.get(key) ?? '']] : [])));
  }

  async #secretOrCertificate({ name, optional }: Reference): Promise<Data> {
    const data = await this.#read('Secret', name);
    if (!data && optional) return new Map();
    if (data && [...data.values()].some(({ length }) => length > 0)) return data;
    const { cert, key } = this.parts.certificate;
    return new Map(Object.entries({ 'tls.crt': cert, 'tls.key': key, 'ca.crt': cert }));
  }

  /** The limits of a container do not apply on this machine, so a variable that has one is left out. */
  async #valueFrom({ fieldRef, configMapKeyRef, secretKeyRef }: V1EnvVarSource): Promise<string | undefined> {
    if (fieldRef) return this.#field(fieldRef.fieldPath);
    const reference: Reference | undefined = [secretKeyRef, configMapKeyRef].find(Boolean);
    if (!reference) return undefined;
    const [{ name, key = '', optional }, kind] = [reference, secretKeyRef ? 'Secret' : 'ConfigMap'] as const;
    const value = (await this.#needed(kind, name, optional)).get(key);
    if (value === undefined && !optional) throw this.#missing(`the key ${key} of ${kind} ${name ?? ''}`);
    return value?.toString();
  }

  #field(path: string): string {
    if (OF_A_RUNNING_POD.test(path)) return '127.0.0.1';
    if (path === 'spec.nodeName') return 'evictest-operators';
    const [, field = '', key] = /^([^[]*)(?:\['(.*)'\])?$/.exec(path) ?? [];
    const value = valueAt(this.parts.pod, [...field.split('.'), ...(key ? [key] : [])]) ?? '';
    if (typeof value === 'string') return value;
    return Object.entries(value)
      .map(([name, text]) => `${name}=${JSON.stringify(text)}`)
      .join('\n');
  }

  async #needed(kind: Kind, name = '', optional = false): Promise<Data> {
    const data = await this.#read(kind, name);
    if (!data && !optional) throw this.#missing(`${kind} ${name}`);
    return data ?? new Map();
  }

  async #read(kind: Kind, name = ''): Promise<Data | undefined> {
    const { api, pod } = this.parts;
    const path = `/api/v1/namespaces/${pod.metadata.namespace}/${kind.toLowerCase()}s/${encodeURIComponent(name)}`;
    const found = await api
      .get<Partial<Record<'data' | 'binaryData', Record<string, string>>>>(path, { untimed: true })
      .catch(ignoring(404));
    if (!found) return undefined;
    const [plain = {}, encoded = {}] = kind === 'Secret' ? [{}, found.data] : [found.data, found.binaryData];
    const decoded = Object.entries(encoded).map(([key, value]) => [key, Buffer.from(value, 'base64')] as const);
    return new Map<string, string | Buffer>([...Object.entries<string>(plain), ...decoded]);
  }

  #missing(what: string): InputError {
    const { operator, pod } = this.parts;
    return new InputError(
      `The Deployment of the operator ${operator} needs ${what} in the namespace ${pod.metadata.namespace}, and the cluster does not have it. Add it to "install" or "setup".`,
    );
  }
}
