# Change the host here and in the Deployment's HARDPAN_ALLOW_HOST. The daemon keeps no sessions, so it needs no affinity.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: hardpan
spec:
  tls:
    - hosts: [hardpan.example.com]
      secretName: hardpan-tls
  rules:
    - host: hardpan.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: hardpan
                port:
                  name: http
