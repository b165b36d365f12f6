operators:
  - name: store
    install: [crd.yaml, deploy.yaml]
    run: [node, operator.mjs]
    evicts:
      - { taint: 'storage/failed:NoSchedule', after: 3s, selector: app=store }
