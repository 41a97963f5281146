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
        bootstrapServers: from-the-configmap
        topic: from-the-configmap
        consumerGroup: from-the-configmap
        offsetResetPolicy: earliest
        # About half a minute of one worker's work. It clears less before a new pod could start.
        lagThreshold: "500000"
