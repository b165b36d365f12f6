/** Without the watch cache, the API server streams lists on any etcd. */
export const STREAMED_LISTS = ['--feature-gates=WatchList=true', '--watch-cache=false'];

/**
 * The real taint eviction controller, which speaks protobuf. It logs each request, with its URL. It finds a node's pods
 * by an index that only other controllers add, so the DaemonSet controller runs too, and has nothing to do.
 */
export const controllerManagerAt = (file) => `#!/bin/sh
exec '${file}' --kubeconfig="$KUBECONFIG" --controllers=taint-eviction-controller,daemonset-controller \\
  --leader-elect=false --secure-port=0 --feature-gates=WatchListClient=true -v=6
`;

/** It does one thing at a time: it follows the nodes with kubectl, and evicts through the Eviction API. */
export const drainerWith = (kubectl) => `#!/bin/sh
kubectl() { '${kubectl}' "$@"; }
cat "$KUBECONFIG"; echo
kubectl auth whoami -o 'jsonpath=I am {.status.userInfo.username}{"\\n"}'

evict() {
  echo '{"apiVersion":"policy/v1","kind":"Eviction","metadata":{"name":"'$2'"}}' |
    kubectl create --raw "/api/v1/namespaces/$1/pods/$2/eviction" -f - >/dev/null
}
while :; do
  kubectl get nodes --watch -o 'jsonpath={.metadata.name} {.spec.taints[*].key}{"\\n"}' | while read -r node keys; do
    case " $keys " in
      *' crash '*) echo "I cannot go on with $node." >&2; kill -9 $$ ;;
      *' drain '*)
        kubectl get pods -A -l app=drained --field-selector "spec.nodeName=$node" \\
          -o 'jsonpath={range .items[*]}{.metadata.namespace} {.metadata.name} {.metadata.deletionTimestamp}{"\\n"}{end}' |
          while read -r namespace pod leaving; do
            [ -n "$leaving" ] || until evict "$namespace" "$pod"; do sleep 0.1; done
            echo "Evicted $namespace/$pod."
          done ;;
    esac
  done
done
`;

export const PASSWORD = 'correct-horse-1';

/** Once a node has the taint `write`, it makes a write of each sort. The last is the DELETE of that node's pod. */
export const writerWith = (kubectl) => `#!/bin/sh
kubectl() { '${kubectl}' "$@"; }
create() { echo "$2" | kubectl create --raw "$1" -f - >/dev/null; }
set -e

kubectl get nodes --watch -o 'jsonpath={.metadata.name} {.spec.taints[*].key}{"\\n"}' | while read -r node keys; do
  case " $keys " in *' write '*) ;; *) continue ;; esac
  own=$(kubectl get pods -A --field-selector "spec.nodeName=$node" -o 'jsonpath={.items[0].metadata.namespace}')

  kubectl create clusterrole example:reader --verb=get --resource=pods
  kubectl delete --raw /apis/rbac.authorization.k8s.io/v1/clusterroles/example%3Areader
  kubectl -n default run last --image=idle --overrides='{"spec":{"schedulerName":"none"}}'
  kubectl -n default delete pod last

  kubectl auth can-i get pods
  create "/apis/coordination.k8s.io/v1/namespaces/$own/leases" '{"metadata":{"name":"leader"}}'
  create "/api/v1/namespaces/$own/events" '{"metadata":{"name":"e"},"involvedObject":{"namespace":"'$own'"}}'

  kubectl -n "$own" create secret generic login --from-literal=password=${PASSWORD}
  kubectl -n "$own" patch secret login -p '{"stringData":{"again":"${PASSWORD}"}}'
  kubectl -n "$own" patch pod last --subresource=status -p '{"status":{"message":"seen"}}'
  kubectl patch node "$node" -p '{"metadata":{"labels":{"seen":"yes"}}}'
  kubectl patch namespace "$own" --subresource=status -p '{"status":{"phase":"Active"}}'
  kubectl -n "$own" delete pod last --wait=false
  exec sleep 600
done
`;
