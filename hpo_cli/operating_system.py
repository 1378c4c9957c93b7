"""All that differs between Linux, macOS and Windows: signals, processes, memory and network folders.

Names that a system may lack are looked for, so that the tests can take them away. psutil is imported late, since
`hpo --help` loads this module.
"""

import os
import re
import shlex
import signal
import subprocess
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

# What a closed terminal sends. On Windows that is SIGBREAK.
HANGUPS = tuple(getattr(signal, name) for name in ("SIGHUP", "SIGBREAK") if hasattr(signal, name))
SQLITE_WITHOUT_LOCKS = "win32-none" if sys.platform == "win32" else "unix-none"
MARK = "HPO_STARTED_BY"  # a variable with another value in each worker
_SIGKILL = 9
_OWN_CGROUPS = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")
# By controller, which has no name in cgroup v2: the file with the limit, and the statistic of what cannot be evicted.
_MEMORY_CONTROLS = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}
# These include the file systems by which a virtual machine or a container sees its host's folders.
_NETWORK_FILE_SYSTEMS = {
    "9p", "afpfs", "afs", "beegfs", "ceph", "cifs", "drvfs", "fakeowner", "gcsfuse", "glusterfs", "gpfs", "lustre",
    "nfs", "nfs4", "panfs", "prl_fs", "s3fs", "smb3", "smbfs", "sshfs", "vboxsf", "virtiofs", "vmhgfs", "webdav",
    "wekafs",
}  # fmt: skip
_LOCAL_FUSE = {"fuseblk", "fuse.fuse-overlayfs"}  # a disk, and the root of a container without privileges


def start_python(
    arguments: Sequence[str], environment: Mapping[str, str], log: IO[bytes], leads_a_group: bool
) -> subprocess.Popen[bytes]:
    """Starts another process of this Python, with pipes for its input and output."""
    program = sys.executable
    if sys.platform == "win32" and sys.prefix != sys.base_prefix:
        # A virtual environment's python.exe is a launcher, with a process id of its own. As multiprocessing does:
        environment = {**environment, "__PYVENV_LAUNCHER__": program}
        program = sys._base_executable
    return subprocess.Popen(
        [program, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log,
        env=environment,
        process_group=0 if leads_a_group and hasattr(os, "killpg") else None,
    )


def command_line(arguments: Sequence[str]) -> str:
    """A command as it is typed into this system's shell."""
    return subprocess.list2cmdline(arguments) if sys.platform == "win32" else shlex.join(arguments)


def _kill_descendants(pid: int) -> None:
    import psutil

    with suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                process.kill()


def kill_tree(pid: int) -> None:
    _kill_descendants(pid)
    with suppress(OSError):
        os.kill(pid, _SIGKILL)


def kill_marked(mark: str | None, but: Collection[int] = ()) -> None:
    """Kills the processes that have inherited a worker's `MARK`, even if they have left its group and their parent."""
    import psutil

    for pid in set(psutil.pids()).difference(but, [os.getpid()]) if mark else ():
        with suppress(psutil.Error, OSError):
            if (process := psutil.Process(pid)).environ().get(MARK) == mark:
                process.kill()


def kill_group(leader: int, mark: str | None) -> None:
    """Kills a worker and all that it started."""
    import psutil

    if leader != os.getpid():  # or it would record its children's deaths as its trial's failure
        with suppress(psutil.Error):
            psutil.Process(leader).suspend()
    _kill_descendants(leader)
    kill_marked(mark)
    if not hasattr(os, "killpg"):
        kill_tree(leader)
        return
    with suppress(ProcessLookupError, PermissionError):  # macOS gives the latter if only zombies are left
        os.killpg(leader, _SIGKILL)


def birth_of(pid: int) -> float | None:
    """When a process began, which tells it from a later one with its id. None if it has ended."""
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if process.status() != psutil.STATUS_ZOMBIE:
            return process.create_time()
    return None


def after_fork(action: Callable[[], object]) -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=action)


def was_killed(status: int) -> bool:
    """Whether an exit status shows a kill from outside, as the system sends when memory runs out.

    On Windows a kill looks like a crash."""
    return -status in (_SIGKILL, signal.SIGTERM)


def fatal_signal(status: int) -> str | None:
    """Describes the signal that ended a process, or gives None if no signal did."""
    if status >= 0:
        return None
    if was_killed(status):
        return f"killed by signal {-status}, perhaps for want of memory"
    return signal.strsignal(-status) if hasattr(signal, "strsignal") else f"signal {-status}"


def memory_of(pid: int) -> int:
    import psutil

    with suppress(psutil.Error):
        return psutil.Process(pid).memory_info().rss
    return 0


def available_memory() -> int:
    """Gives the bytes of memory that are available, within any cgroup's limit.

    psutil alone sees the whole machine, and not the limit of a container or of a Slurm job."""
    import psutil

    return min([psutil.virtual_memory().available, *(limit - used for limit, used in _cgroups())])


def total_memory() -> int:
    import psutil

    return min([psutil.virtual_memory().total, *(limit for limit, _ in _cgroups())])


def _cgroups() -> Iterator[tuple[int, int]]:
    """Yields each cgroup limit on this process's memory, and the bytes that are used of it."""
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else ():
        _, controller, group = line.split(":", 2)
        if controller not in _MEMORY_CONTROLS:
            continue
        limit, used = _MEMORY_CONTROLS[controller]
        cgroup = Path(group.lstrip("/"))
        for folder in (_CGROUPS / controller / level for level in (cgroup, *cgroup.parents)):
            with suppress(OSError, ValueError, KeyError):  # a level may be hidden, or have "max" for its limit
                statistics = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                yield int((folder / limit).read_text()), int(statistics[used])


def sqlite_uri(path: Path) -> str:
    """Gives a file's URI for SQLite.

    SQLite refuses a URI with a host, so the server of a Windows share goes into the path."""
    return re.sub("^file://(?!/)", "file:////", path.resolve().as_uri())


def is_on_a_network(path: Path) -> bool:
    import psutil

    path = path.resolve()
    if path.drive.startswith("\\\\"):  # a Windows share, to which a mapped drive resolves too
        return True
    try:
        mounts = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    except OSError:  # a sandbox may hide them
        return False
    file_system = next((mounts[folder] for folder in path.parents if folder in mounts), "")
    # Buckets and drives are mounted through FUSE under countless names. To mistake one for remote costs only speed.
    return file_system in _NETWORK_FILE_SYSTEMS or ("fuse" in file_system and file_system not in _LOCAL_FUSE)
