"""`agc` with what Windows lacks taken away, and what it refuses refused. It needs Linux's /proc.

python tests/support/like_windows.py COMMANDS.json runs several commands in one process, and
python tests/support/like_windows.py - ARGUMENT... is `agc` itself.
"""

import errno
import io
import json
import os
import signal
import sys
import time
import traceback
import warnings
from contextlib import suppress
from types import SimpleNamespace

UNIX_ONLY = {
    os: """chown fchown lchown fchmod chroot fork forkpty getuid geteuid getgid getegid getgroups
        getpgid setsid killpg nice getloadavg uname sysconf statvfs fstatvfs sync fdatasync
        mkfifo lockf pread pwrite posix_fadvise posix_fallocate sendfile wait4 getxattr setxattr
        listxattr sched_getaffinity sched_setaffinity O_NOFOLLOW O_DIRECTORY O_NONBLOCK O_CLOEXEC
        O_SYNC WNOHANG""",
    signal: """SIGPIPE SIGHUP SIGKILL SIGQUIT SIGALRM SIGUSR1 SIGUSR2 SIGCHLD SIGWINCH SIGSTOP
        SIGTSTP SIGCONT alarm pause setitimer pthread_kill pthread_sigmask siginterrupt""",
    time: "clock_gettime clock_gettime_ns tzset",
}
UNIX_MODULES = ("fcntl", "grp", "pwd", "resource", "termios", "tty", "pty")


def open_files():
    for descriptor in os.listdir("/proc/self/fd"):
        with suppress(OSError):
            yield os.readlink(f"/proc/self/fd/{descriptor}")


def refuse_open_files(event, arguments):
    """An audit hook. A folder is as busy as any file in it."""
    if event == "os.rename":
        places = zip(arguments[:2], arguments[2:], strict=True)
    elif event == "os.remove":
        places = [arguments]
    else:
        return
    for path, folder in places:
        start = f"/proc/self/fd/{folder}" if folder >= 0 else ""
        real = os.path.realpath(os.path.join(start, os.fsdecode(path)))
        if any(file == real or file.startswith(real + os.sep) for file in open_files()):
            raise PermissionError(errno.EACCES, "It is being used by another process", real)


class Pipe(io.FileIO):
    def write(self, data):
        try:
            return super().write(data)
        except BrokenPipeError:
            raise OSError(errno.EINVAL, "Invalid argument") from None


def become_like_windows():
    # With -X warn_default_encoding, this catches a file that is opened in the code page.
    warnings.filterwarnings("ignore", category=EncodingWarning)
    warnings.filterwarnings("error", category=EncodingWarning, module="agdsl")
    # Libraries choose their calls by sys.platform, so they are imported while it tells the truth.
    import filelock  # noqa: F401
    import numba  # noqa: F401
    import scipy.sparse  # noqa: F401

    import agdsl.training.run.checkpoints as checkpoints

    checkpoints.CHECKPOINT_SECONDS, checkpoints.CHECKPOINT_SHARE = 0.002, 0.5
    whole_os = SimpleNamespace(**vars(os))
    for name, module in sys.modules.items():  # Windows has locks of its own.
        if name.startswith("filelock") and "os" in vars(module):
            module.os = whole_os
    for module, names in UNIX_ONLY.items():
        for name in names.split():
            vars(module).pop(name, None)
    sys.modules.update(dict.fromkeys(UNIX_MODULES))
    sys.addaudithook(refuse_open_files)
    sys.stdout = io.TextIOWrapper(io.BufferedWriter(Pipe(1, "w")), "cp1252", newline="\r\n")
    sys.stderr.reconfigure(encoding="cp1252", errors="backslashreplace", newline="\r\n")


def run_all(commands):
    """Each one's status and output. One that ends in "^C" is interrupted as it finishes."""
    from unittest import mock

    from tests.support.cli import agc

    for command in commands:
        try:
            if command[-1] == "^C":
                with mock.patch(
                    "agdsl.store.folder.RunFolder.finish", side_effect=KeyboardInterrupt
                ):
                    yield agc(*command[:-1])
            else:
                yield agc(*command)
        except Exception:
            yield -1, "", traceback.format_exc()


if __name__ == "__main__":
    sys.path.pop(0)  # This folder's modules would hide others.
    become_like_windows()
    if (file := sys.argv.pop(1)) == "-":
        from agdsl.cli import main

        sys.exit(main())
    with open(file, encoding="utf-8") as listed:
        print(json.dumps(list(run_all(json.load(listed)))), flush=True)
