"""Real parts for tests and benchmarks: Apache Kafka, rxwatch as a process, an independent client."""
