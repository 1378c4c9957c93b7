"""Systems that lack some of POSIX."""

import os

import pytest
from support import hpo_process, is_gone, wait_until

from hpo_cli.workers.pool import Pool, Work

pytestmark = pytest.mark.real_workers

# psutil is imported first, since on Windows it has code of its own.
WITHOUT_POSIX = """
    import os, signal, subprocess, psutil

    for name in ("fork", "register_at_fork", "killpg", "setsid", "setpgid", "getpgid", "sched_getaffinity"):
        delattr(os, name)
    del signal.SIGHUP, signal.SIGQUIT, signal.strsignal
    start = subprocess.Popen.__init__

    def start_without_groups(self, *arguments, process_group=None, **options):
        assert process_group is None
        start(self, *arguments, **options)

    subprocess.Popen.__init__ = start_without_groups
"""


def test_without_posix_names_crashes_are_survived_and_children_are_ended(project, customize):
    customize(WITHOUT_POSIX)
    source = """
        import ctypes, os, subprocess, sys

        def f(p):
            assert not hasattr(os, "killpg")
            if os.path.exists("crashed"):
                return subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"]).pid
            open("crashed", "w").close()
            ctypes.string_at(0)
    """
    project.write_function(source, n_trials=1)
    done = hpo_process("run", "c.yaml")
    assert (done.status, "A worker died (signal 11)" in done.err) == (0, True), done.err
    child = int(project.trials()[0]["score"])
    wait_until(lambda: is_gone(child), 10)


def test_a_group_that_macos_will_not_signal_still_loses_its_worker(monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "killpg", refuse)
    assert is_gone(Pool(1, Work(runs_users_code=True, may_start_processes=True)).stop(0))
