apiVersion: apps/v1
kind: Deployment
metadata:
  name: rxwatch-signals
spec:
  # Two detectors at once would each publish a new signal.
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: { app.kubernetes.io/name: rxwatch-signals }
  template:
    metadata:
      labels: { app.kubernetes.io/name: rxwatch-signals }
    spec:
      containers:
        - name: rxwatch
          args: [signals]
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { memory: 1536Mi }
