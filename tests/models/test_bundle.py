import json
import shutil

import pytest

from monitor.errors import FatalError
from monitor.models.bundle import MANIFEST, SHIPPED, Bundle


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SHIPPED / "distilled", tmp_path / "copy")


def rewrite(folder, **changes):
    (folder / MANIFEST).write_text(json.dumps(json.loads((folder / MANIFEST).read_text()) | changes))


def test_a_copy_has_the_same_version(folder):
    assert Bundle.open(folder).version == Bundle.open("distilled").version != Bundle.open("paper").version


def test_a_changed_byte_is_noticed(folder):
    with (folder / "shared.tuned.npz").open("r+b") as weights:
        weights.write(b"?")
    with pytest.raises(FatalError, match=r"shared\.tuned\.npz does not match its checksum"):
        Bundle.open(folder)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format_version": 3, "novel": 1}, "version 3 .* upgrade rxwatch"),
        ({"networks": {"../shared": ["drug"]}}, "networks"),
        ({"thresholds": {"drug": 0.5}}, "every task needs a threshold"),
    ],
)
def test_a_wrong_manifest_is_refused(folder, changes, cause):
    rewrite(folder, **changes)
    with pytest.raises(FatalError, match=cause):
        Bundle.open(folder)


def test_an_unknown_name_lists_the_shipped_ones():
    with pytest.raises(FatalError, match="not distilled, paper or a folder"):
        Bundle.open("papre")
