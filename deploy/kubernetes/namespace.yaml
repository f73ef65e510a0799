apiVersion: v1
kind: Namespace
metadata:
  name: hardpan
  labels:
    pod-security.kubernetes.io/enforce: restricted
