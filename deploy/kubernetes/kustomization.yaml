apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: hardpan
resources:
  - namespace.yaml
  - deployment.yaml
  - service.yaml
  - ingress.yaml
  - autoscaler.yaml
  - disruption-budget.yaml
  - network-policy.yaml
# Name your own registry here.
images:
  - name: localhost/hardpan
    newName: localhost/hardpan
    newTag: 0.2.0
