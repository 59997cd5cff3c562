"""What a run tells whoever watches it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Progress:
    """Shows nothing. Subclass it, and pass an instance as `progress=`, to watch a run."""

    def note(self, message: str) -> None:
        """Something worth knowing, such as the reason for a wait."""

    def warn(self, message: str) -> None:
        """A problem that does not stop the run."""

    def advance(self, done: int, total: int) -> None:
        """Called several times a second with the sweeps made and wanted, over all chains."""

    def close(self) -> None:
        """Sampling has ended, well or not."""


@contextmanager
def announcing_compilation(note: Callable[[str], None]) -> Iterator[None]:
    """Call `note` once if Numba has to compile, which it does not when its cache has the code."""
    from numba.core import event

    class Notice(event.Listener):
        given = False

        def on_start(self, _: object) -> None:
            if not self.given:
                self.given = True
                note(_compilation_notice())

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Notice()):
        yield


def _compilation_notice() -> str:
    from agdsl.engine.runtime.cache import cache_folder, write_error

    error = write_error()
    if error is None:
        return "Compiling the engine for this machine; later runs reuse it."
    return (
        f"Compiling the engine for this machine. Nothing can be kept in {cache_folder()}"
        f" ({error.strerror}), so every run will compile it again; set AGDSL_CACHE to a folder"
        " that you can write."
    )
