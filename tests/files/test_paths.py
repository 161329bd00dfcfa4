import os
import stat

import pytest

from foldproof.errors import InputError
from foldproof.files import reading, replacing

posix = pytest.mark.skipif(os.name == "nt", reason="Windows has other permissions")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@posix
@pytest.mark.parametrize("permissions", [0o600, 0o640, 0o444, 0o755])
def test_a_replaced_file_keeps_its_permissions(tmp_path, permissions):
    path = tmp_path / "output"
    path.write_bytes(b"old")
    path.chmod(permissions)
    with replacing(path) as file:
        file.write(b"new")
        assert all(mode(draft) & 0o077 & ~permissions == 0 for draft in tmp_path.iterdir())
    assert (path.read_bytes(), mode(path)) == (b"new", permissions)


@posix
def test_a_new_file_has_the_usual_permissions_and_a_link_stays_a_link(tmp_path):
    (tmp_path / "usual").write_bytes(b"")
    (tmp_path / "link").symlink_to(tmp_path / "new")
    with replacing(tmp_path / "link") as file:
        file.write(b"new")
    assert mode(tmp_path / "new") == mode(tmp_path / "usual")
    assert (tmp_path / "link").is_symlink()


def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path):
    (tmp_path / "output").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "output") as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("name", ["missing", ".", "x" * 300])
def test_what_is_no_file_is_not_read(tmp_path, name):
    with pytest.raises(InputError, match="cannot read"), reading(tmp_path / name):
        pass


@pytest.mark.parametrize(
    "command",
    [
        "certify missing.npz --target x --plot {}/error.png",
        "check missing.py --latex {}/proofs.tex",
        "report --claim missing.py -o {}/new/report",
        "teach --figures slides --exercises {}",
        "vnnlib --d 1 -o {}",
    ],
)
def test_an_unwritable_folder_is_found_before_any_work(cli, tmp_path, monkeypatch, command):
    """Linux lets nobody write in /proc, and root anywhere else."""
    monkeypatch.chdir(tmp_path)
    if not os.path.isdir("/proc"):
        pytest.skip("needs /proc")
    assert cli(*command.format("/proc").split()).refused("cannot write /proc")
    assert not list(tmp_path.iterdir())


def test_a_name_that_is_too_long_is_found_before_any_work(cli, tmp_path):
    plot = tmp_path / f"{'x' * 300}.png"
    assert cli("certify", "missing.npz", "--target", "x", "--plot", plot).refused("cannot write")
