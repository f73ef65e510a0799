apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hardpan
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: hardpan
