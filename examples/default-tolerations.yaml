# New pods do not get their default tolerations, so they are evicted the moment that their node fails.
# The bug is in the cluster's settings. Remove "# bug: " below to get such a cluster, and the file fails.
title: a new pod tolerates the failure of its node for 300 s
# bug: needs: { apiServerFlags: ['--disable-admission-plugins=DefaultTolerationSeconds'] }
steps:
  - run: web
  - expect: hasToleration
    toleration:
      - node.kubernetes.io/not-ready:NoExecute for 300s
      - node.kubernetes.io/unreachable:NoExecute for 300s
