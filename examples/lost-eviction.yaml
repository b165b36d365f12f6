# A pod stays on a tainted node, and the events say "Cancelling deletion".
# The bug is in Kubernetes before 1.33:
#   evictest run lost-eviction.yaml --kubernetes 1.32.3,1.34.3
title: a pod is evicted, though an earlier pod had its name
steps:
  - run: web-0
    tolerates: key1=value1:NoExecute for 1s
    gracePeriodSeconds: 0
  - holdReply: DELETE # as a busy API server could
    for: 400ms
  - taint: key1=value1:NoExecute
  - wait: released+500ms
  - recreate: web-0
  - expect: evicted
