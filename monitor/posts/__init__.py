"""From a record's payload to posts, one file a platform."""
