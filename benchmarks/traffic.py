"""Real, distinct tweets, as small payloads or as 4 KB v1.1 payloads."""

import json
import random
import time
from pathlib import Path

from monitor.files.reader import read_rows


def texts(source, count):
    """From a file; or from a folder's `everyday` and `drug-tweets` files, a tenth from the second."""

    def read(path):
        return [json.loads(row.payload)["text"] for row in read_rows(path) if not row.error]

    source = Path(source)
    if source.is_dir():
        drugs = read(source / "drug-tweets.txt.gz")[: count // 10]
        chosen = drugs + read(source / "everyday.txt.gz")[: 9 * len(drugs)]
    else:
        chosen = read(source)[:count]
    random.Random(0).shuffle(chosen)
    return chosen


def small(number, text):
    """Only an id and a text."""
    return json.dumps({"id": str(10**18 + number), "text": text}).encode()


def large(number, text):
    """With the user, entities and counts that fill a tweet from the v1.1 stream."""
    link = f"https://example.com/{number:x}/" + "p" * 36
    user = {"id": number % 9973, "id_str": str(number % 9973), "name": "Zoë", "protected": False}
    user |= {"description": "words about the account " * 6, "created_at": "Mon Jan 02 03:04:05 +0000 2012"}
    user |= {f"profile_{n}_image_url": link for n in range(12)}
    user |= {f"profile_{n}_count_or_colour": n * number % 1000 for n in range(26)}
    sizes = {size: {"w": 1200, "h": 800, "resize": "fit"} for size in ("thumb", "small", "medium", "large")}
    media = [{"id_str": str(number), "indices": [3, 26], "url": link, "media_url": link, "sizes": sizes}]
    posted = 1_700_000_000 + number // 6000
    tweet = {"created_at": time.strftime("%a %b %d %H:%M:%S +0000 %Y", time.gmtime(posted))}
    tweet |= {"id": 10**18 + number, "id_str": str(10**18 + number), "text": text, "source": link}
    tweet |= {f"in_reply_to_{n}_id_str": None for n in range(8)} | {f"kind_{n}_count": 0 for n in range(8)}
    tweet |= {"truncated": False, "user": user, "place": None, "lang": "en"}
    tweet |= {"entities": {"hashtags": [], "media": media}, "extended_entities": {"media": media}}
    return json.dumps(tweet | {"timestamp_ms": str(posted * 1000)}).encode()
