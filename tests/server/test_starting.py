"""Servers that a session starts for itself, with the real optimizer."""

import os
import socket
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import psutil
import pytest

from fairform.core.protocol.client import ServerError, Session, record_server
from fairform.core.protocol.discovery import Address, shared_address_file, write_address
from fairform.core.protocol.events import Frame, Progress
from fairform.core.protocol.settings import OptimizeSettings

SMALL = OptimizeSettings(resolution=24, reduce=0.1, keep_size=False)
SENDING = Progress("Sending the mesh", "")
BLENDER = """
import time, numpy as np
from fairform.core.protocol.client import *
from fairform.core.protocol.body import Body
from fairform.core.protocol.settings import OptimizeSettings
session = Session(answer_timeout=30)
job = session.submit(Body(np.eye(3), np.array([[0, 1, 2]])), OptimizeSettings())
while not any(getattr(event, "stage", "") == "Sending the mesh" for event in job.poll()):
    time.sleep(0.01)
print("connected", flush=True)
time.sleep(600)
"""


def descendants():
    return set(psutil.Process().children(recursive=True))


def bare_environment(folder):
    """Returns its interpreter and its site-packages."""
    venv.create(folder, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
    return Path(paths["scripts"], "python.exe" if os.name == "nt" else "python"), Path(paths["purelib"])


def test_a_script_is_served_from_an_odd_path_despite_blenders_python_settings(
    tmp_path, monkeypatch, session, body, until, has_ended
):
    folder = tmp_path / "Тест & é dir"
    python, packages = bare_environment(folder / "venv")
    (packages / "outer.pth").write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})")
    (tmp_path / "numpy.py").write_text("raise ImportError('this is the numpy of another Python')")
    monkeypatch.setenv("FAIRFORM_HOME", str(folder))
    subprocess.run([python, "-m", "fairform.server", "setup", "--server-only"], check=True)
    installed = set(folder.iterdir())
    for name in ("PYTHONPATH", "PYTHONHOME"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.chdir(tmp_path)

    before, events = descendants(), []
    job = session.submit(body, SMALL)
    assert job.poll() == [Progress("Starting the server", "")]
    result = job.wait(events.append)
    assert result.report.after < 0.97 * result.report.before
    assert any(isinstance(event, Frame) for event in events)

    started = descendants() - before
    if psutil.LINUX:  # only the worker loads torch
        assert sum(any("libtorch" in area.path for area in process.memory_maps()) for process in started) == 1
    session.close()
    until(lambda: all(map(has_ended, started)))
    assert set(folder.iterdir()) == installed


def test_blenders_that_share_a_home_keep_their_own_servers_which_end_with_them(home, session, body, until, has_ended):
    record_server(Path(sys.executable))
    with subprocess.Popen([sys.executable, "-c", BLENDER], stdout=subprocess.PIPE) as other:
        try:
            assert other.stdout.readline().strip() == b"connected"
            theirs, before = psutil.Process(other.pid).children(recursive=True), descendants()
            assert len(theirs) >= 2

            job = session.submit(body, SMALL)
            until(lambda: SENDING in job.poll())
            ours = descendants() - before
            assert ours
            session.close()
            until(lambda: all(map(has_ended, ours)))
            assert not any(map(has_ended, theirs))
        finally:
            other.kill()
    until(lambda: all(map(has_ended, theirs)))
    assert [path.name for path in home.iterdir()] == ["install.json"]


def test_closing_a_session_leaves_the_users_server_running(served, body):
    for _ in range(2):
        session = Session(answer_timeout=30)
        assert session.submit(body, SMALL).wait().report.reached
        session.close()


def test_a_stale_address_is_passed_over_and_a_killed_server_replaced(home, session, body, until, has_ended):
    record_server(Path(sys.executable))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # held, so that no other program takes the port, but not listening
        write_address(shared_address_file(), Address(closed.getsockname()[1], "stale"))
        before = descendants()
        for _ in range(2):
            job = session.submit(body, SMALL)
            until(lambda job=job: SENDING in job.poll())
            started = descendants() - before
            for process in started:
                process.kill()
            until(lambda started=started: all(map(has_ended, started)))
            with pytest.raises(ServerError, match="went away"):
                job.wait()


def test_an_environment_without_fairform_says_why_the_server_did_not_start(home, tmp_path, session, body):
    record_server(bare_environment(tmp_path / "venv")[0])
    with pytest.raises(ServerError, match=r"No module named 'fairform'.*run `fairform setup` again"):
        session.submit(body, SMALL).wait()


def test_a_server_that_hangs_while_starting_times_out_and_is_ended(home, tmp_path, body):
    python, packages = bare_environment(tmp_path / "venv")
    (packages / "hang.pth").write_text("import time; time.sleep(600)")
    record_server(python)
    before = descendants()
    with pytest.raises(ServerError, match=r"did not start within 0\.3 s"):
        Session(start_timeout=0.3).submit(body, SMALL).wait()
    assert descendants() <= before
