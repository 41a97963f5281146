"""The typed client, transactions, topics, and the patches to kafka-python."""
