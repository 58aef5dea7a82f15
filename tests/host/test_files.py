import csv
import errno
import os
from pathlib import Path

import pytest

from noctule.errors import BadInput
from noctule.files import claim, write_csv, write_whole


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("old.png", "locked.png", "log.png"):
        Path(name).write_text("mine")
    Path("locked.png").chmod(0o444)
    Path("folder.png").mkdir()
    Path("alias.png").symlink_to("log.png")
    Path("loop.png").symlink_to("loop.png")
    os.mkfifo("pipe.png")
    return tmp_path


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("-", "not standard output"),
        ("folder.png", "is a folder"),
        ("new.xlsx", "end it in .png or .svg"),
        ("locked.png", "read-only"),
        ("alias.png", "also an input"),
        ("pipe.png", "not an ordinary file"),
        ("loop.png", "Cannot write"),
        ("old.png/new.png", "Cannot write"),
        (f"new/deeper/{'n' * 300}.png", "Cannot write"),
    ],
)
def test_what_not_even_force_writes(here, name, cause):
    before = set(here.rglob("*"))
    with pytest.raises(BadInput, match=cause) as refusal:
        claim(Path(name), force=True, suffixes=(".png", ".svg"), inputs=[None, Path("gone"), here / "log.png"])
    assert name in str(refusal.value) and set(here.rglob("*")) == before


def test_only_force_claims_an_old_file_and_a_claim_changes_nothing(here):
    before = set(here.rglob("*"))
    with pytest.raises(BadInput, match=r"old\.png exists.*force=True"):
        claim(Path("old.png"))
    claim(Path("old.png"), force=True)
    claim(Path("new/deeper/A.PNG"), suffixes=[".png"])
    assert set(here.rglob("*")) == before and Path("old.png").read_text() == "mine"


def test_writing_keeps_links_and_modes_and_spares_what_is_read_only(here):
    Path("log.png").chmod(0o640)
    write_whole(Path("alias.png"), b"new")
    assert Path("alias.png").is_symlink() and Path("log.png").read_text() == "new"
    assert Path("log.png").stat().st_mode & 0o777 == 0o640
    with pytest.raises(BadInput, match="read-only"):
        write_whole(Path("locked.png"), b"new")


def test_a_full_disk_names_the_users_file_and_loses_nothing(here, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = set(here.rglob("*"))
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left on device: 'old\.png'"):
        write_whole(Path("old.png"), b"new")
    with pytest.raises(BadInput, match=r"Cannot write new/a\.png: No space"):
        claim(Path("new/a.png"))
    assert set(here.rglob("*")) == before and Path("old.png").read_text() == "mine"


def test_any_file_s_name_stays_one_cell_of_text(tmp_path):
    write_csv(tmp_path / "rooms.csv", [{"room": "a\r=1+1"}, {"room": "k\udcfcche"}])
    with (tmp_path / "rooms.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [["room"], ["a\n=1+1"], ["k?che"]]
