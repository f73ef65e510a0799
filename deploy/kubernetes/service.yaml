apiVersion: v1
kind: Service
metadata:
  name: hardpan
spec:
  selector:
    app.kubernetes.io/name: hardpan
  ports:
    - name: http
      port: 80
      targetPort: http
