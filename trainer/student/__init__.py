"""The training loop, embeddings and calibration of the Keras networks."""
