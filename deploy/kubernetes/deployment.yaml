apiVersion: apps/v1
kind: Deployment
metadata:
  name: hardpan
spec:
  # The autoscaler owns the number of replicas.
  selector:
    matchLabels:
      app.kubernetes.io/name: hardpan
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: hardpan
    spec:
      automountServiceAccountToken: false
      # The Service's links would set HARDPAN_PORT to a URL.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: hardpan
      containers:
        - name: hardpan
          image: localhost/hardpan:0.2.0
          args: [serve]
          env:
            - name: HARDPAN_TOKEN_FILE
              value: /run/hardpan/token
            # The Ingress's host, then the Service's names.
            - name: HARDPAN_ALLOW_HOST
              value: hardpan.example.com,hardpan,hardpan.hardpan,hardpan.hardpan.svc,hardpan.hardpan.svc.cluster.local
          ports:
            - name: http
              containerPort: 8765
          readinessProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 20
            timeoutSeconds: 5
          lifecycle:
            # Time for the Service to stop sending requests.
            preStop:
              sleep: { seconds: 5 }
          resources:
            requests: { cpu: 500m, memory: 256Mi }
            limits: { cpu: "2", memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: token
              mountPath: /run/hardpan
              readOnly: true
      volumes:
        - name: token
          secret:
            secretName: hardpan-token
