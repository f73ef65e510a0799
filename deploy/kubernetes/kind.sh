#!/usr/bin/env bash
# Runs the manifests in a local kind cluster named hardpan. It needs docker, kind, kubectl and openssl.
# Arguments go to `docker build`.
set -euo pipefail
cd "$(dirname "$0")"

image=localhost/hardpan:0.2.0
# Every call names the context, so that no other cluster is touched.
kube=(kubectl --context kind-hardpan --namespace hardpan)

docker build --tag "$image" "$@" ../..
kind get clusters | grep -x hardpan >/dev/null || kind create cluster --name hardpan
kind load docker-image --name hardpan "$image"

"${kube[@]}" apply --filename namespace.yaml
if [[ -z $("${kube[@]}" get secret hardpan-token --ignore-not-found --output name) ]]; then
  openssl rand -hex 32 | "${kube[@]}" create secret generic hardpan-token --from-file=token=/dev/stdin
fi
"${kube[@]}" apply --kustomize .
# The tag stays the same when the image is rebuilt.
"${kube[@]}" rollout restart deployment/hardpan
"${kube[@]}" rollout status deployment/hardpan --timeout 180s

cat <<END
Reach it:   ${kube[*]} port-forward service/hardpan 8765:80
Its token:  ${kube[*]} get secret hardpan-token --output 'jsonpath={.data.token}' | base64 -d
Remove it:  kind delete cluster --name hardpan
END
