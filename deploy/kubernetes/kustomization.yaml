apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [worker.yaml, signals.yaml, scaling.yaml]

images:
  - { name: rxwatch, newTag: 0.1.0 }

configMapGenerator:
  - name: rxwatch
    literals:
      # A full name, since KEDA looks it up from its own namespace.
      - RXWATCH_BOOTSTRAP_SERVERS=kafka.default.svc.cluster.local:9092
      - RXWATCH_INPUT_TOPIC=tweets.raw
      - RXWATCH_GROUP=rxwatch

# Both kinds of pod get the same container, with settings from the ConfigMap and the Secret.
patches:
  - { path: pod.yaml, target: { kind: Deployment } }
