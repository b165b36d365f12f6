import { expect, scenario } from 'evictest';

const apiServerFlags = ['--disable-admission-plugins=DefaultTolerationSeconds'];

scenario(
  'default-tolerations-off',
  {
    title: "with the admission plugin off, only a DaemonSet's pods tolerate node failure",
    seconds: 1,
    needs: { apiServerFlags, workloads: true },
  },
  async (t) => {
    expect(await t.addedByAdmission(), 'the tolerations added to a bare pod').to.deep.equal([]);

    const agent = await t.daemonSet();
    await expect(agent).to.tolerate(
      'node.kubernetes.io/not-ready:NoExecute',
      'node.kubernetes.io/unreachable:NoExecute',
    );
  },
);
