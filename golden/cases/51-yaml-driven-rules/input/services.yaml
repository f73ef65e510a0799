web:
  from: 0.0.0.0/0
  ports: [443, 22]
admin:
  from: 10.20.0.0/24
  ports: [22, 3389]
