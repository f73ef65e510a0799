# The form of the token's Secret, for a tool that fills it in. The kustomization leaves it out, so that applying never
# overwrites the real one. The daemon refuses to start with an empty token.
apiVersion: v1
kind: Secret
metadata:
  name: hardpan-token
  namespace: hardpan
type: Opaque
stringData:
  token: ""
