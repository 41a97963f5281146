"""Ids, pseudonyms and fingerprints."""

from hashlib import blake2b

from monitor.posts.post import Post


def digest(*parts: object, key: bytes = b"") -> str:
    """A stable hash of these parts. With a key, only its holder can test a guess at them."""
    return blake2b("\n".join(map(str, parts)).encode(), digest_size=16, key=key).hexdigest()


def key_from(secret: str | None) -> bytes:
    """A key for `digest` from a secret of any length."""
    return blake2b(secret.encode()).digest() if secret else b""


def pseudonym(post: Post, key: bytes) -> str | None:
    """A keyed hash of the author. Without a key there is none, as anyone could reverse it."""
    return digest(post.platform, post.author, key=key) if key and post.author else None


def fingerprint(words: list[str], key: bytes) -> str:
    """A hash of a text's words, without links, handles, numbers, punctuation and emoji."""
    return digest(" ".join([word for word in words if word[0].isalpha() and word != "rt"]), key=key)
