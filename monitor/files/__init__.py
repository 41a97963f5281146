"""The one file reader, shared by `classify`, `publish` and the trainer."""
