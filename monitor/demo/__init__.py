"""The whole product on an embedded broker, with model-written sample posts."""
