import { expect } from 'chai';
import { execa } from 'execa';
import { parseDocuments } from '#lib/input/documents.js';
import { installKubectl } from '../support/kubectl.js';
import { sharedControlPlane } from '../support/shared-control-plane.js';
import { read, recordsOf } from './input-files.js';

const NAMESPACE = 'kyaml';
const TEXT = 'one "line" with } and ], \\\n  # no comment\n\ttabbed\n}\n---\n{{ and }} *star é\n';

describe("kubectl's KYAML", () => {
  let api, get;
  before(async function () {
    const [cluster, { file }] = await Promise.all([sharedControlPlane(), installKubectl(this)]);
    api = cluster.api;
    const flags = ['--kubeconfig', cluster.kubeconfig, '--cache-dir=', '-n', NAMESPACE, '--show-managed-fields'];
    get = async (format, ...what) =>
      (await execa(file, ['get', ...what, ...flags, '-o', format], { env: { KUBECTL_KYAML: 'true' } })).stdout;
    await api.create('/api/v1/namespaces', { metadata: { name: NAMESPACE } });
    const spec = { schedulerName: 'none', tolerations: [{ key: 'no', value: '060', effect: 'NoExecute' }] };
    for (const name of ['a', 'b'])
      await cluster.addPod(name, spec, { namespace: NAMESPACE, labels: { on: 'yes' }, annotations: { text: TEXT } });
  });
  after(() => api.delete(`/api/v1/namespaces/${NAMESPACE}`));

  const FORMS = {
    'a list': (format) => get(format, 'pods'),
    'a stream of objects': async (format) => `${await get(format, 'pod', 'a')}\n${await get(format, 'pod', 'b')}\n`,
  };
  for (const [form, print] of Object.entries(FORMS)) {
    it(`is read like its JSON, as ${form}, by explain and by the reader of manifests`, async () => {
      const [kyaml, json] = await Promise.all([print('kyaml'), print('json')]);
      expect(kyaml).to.match(/^---\n\{\n {2}apiVersion: "v1",/);
      const records = recordsOf(await read({ json }));
      expect(records.pods).to.have.length(2);
      expect(recordsOf(await read({ kyaml }))).to.eql(records);
      expect(recordsOf(await read({ kyaml: kyaml.replaceAll('\n', '\r\n') }))).to.eql(records);
      const valuesIn = (text) => parseDocuments(text, 'dump').map(({ value, warnings }) => [value, warnings]);
      expect(valuesIn(kyaml)).to.eql(valuesIn(json));
    });
  }

  it('is seen to be cut short, and the items before the cut are read', async () => {
    const kyaml = await get('kyaml', 'pods');
    const { pods, problems } = await read({ kyaml: kyaml.slice(0, kyaml.lastIndexOf('tolerations')) });
    expect(pods.map(({ state }) => state.pod)).to.eql(['a']);
    expect(problems.join()).to.include('cut short');
  });
});
