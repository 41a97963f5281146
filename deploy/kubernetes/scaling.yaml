apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: rxwatch
spec:
  scaleTargetRef: { name: rxwatch }
  minReplicaCount: 1
  maxReplicaCount: 8
  triggers:
    - type: kafka
      metadata:
        # KEDA reads these from the workers' own environment, so it follows any overlay.
        bootstrapServersFromEnv: RXWATCH_BOOTSTRAP_SERVERS
        topicFromEnv: RXWATCH_INPUT_TOPIC
        consumerGroupFromEnv: RXWATCH_GROUP
        offsetResetPolicy: earliest
        # About half a minute of one worker's work. It clears less before a new pod could start.
        lagThreshold: "500000"
