apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [worker.yaml, signals.yaml, scaling.yaml]

images:
  - { name: rxwatch, newTag: 0.1.0 }

configMapGenerator:
  - name: rxwatch
    literals:
      - RXWATCH_BOOTSTRAP_SERVERS=kafka:9092
      - RXWATCH_INPUT_TOPIC=tweets.raw
      - RXWATCH_GROUP=rxwatch

# Both kinds of pod get the same container, with settings from the ConfigMap and the Secret.
patches:
  - { path: pod.yaml, target: { kind: Deployment } }

replacements:
  - source: { kind: ConfigMap, fieldPath: data.RXWATCH_BOOTSTRAP_SERVERS }
    targets: [{ select: { kind: ScaledObject }, fieldPaths: [spec.triggers.0.metadata.bootstrapServers] }]
  - source: { kind: ConfigMap, fieldPath: data.RXWATCH_INPUT_TOPIC }
    targets: [{ select: { kind: ScaledObject }, fieldPaths: [spec.triggers.0.metadata.topic] }]
  - source: { kind: ConfigMap, fieldPath: data.RXWATCH_GROUP }
    targets: [{ select: { kind: ScaledObject }, fieldPaths: [spec.triggers.0.metadata.consumerGroup] }]
