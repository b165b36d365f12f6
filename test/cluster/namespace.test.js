import { createNamespace, removeNamespace } from '#lib/kube/undo/namespaces.js';
import { expect } from 'chai';
import { sharedControlPlane } from '../support/shared-control-plane.js';

describe("a scenario's namespace", () => {
  it("opts out of OpenShift's default node selector", async () => {
    const { api } = await sharedControlPlane();
    const { metadata } = await createNamespace(api, 'no-node-selector', '0badc0de');
    await removeNamespace(api, metadata.name);
    expect(metadata.annotations).to.include({ 'openshift.io/node-selector': '' });
  });
});
