apiVersion: apps/v1
kind: Deployment
metadata:
  name: rxwatch
spec:
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: { app.kubernetes.io/name: rxwatch }
  template:
    metadata:
      labels: { app.kubernetes.io/name: rxwatch }
    spec:
      containers:
        - name: rxwatch
          args: [run]
          resources:
            requests: { cpu: "1", memory: 320Mi }
            limits: { memory: 768Mi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: rxwatch
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: rxwatch }
