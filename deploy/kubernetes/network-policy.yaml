# Requests come in on one port, and nothing goes out, not even DNS.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: hardpan
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: hardpan
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - port: 8765
  egress: []
