"""The error that users see as one message, without a traceback."""

import difflib
import re
import sys
from collections.abc import Callable, Iterable, Sequence


class UserError(Exception):
    """Something that the user can put right. The message names the file or key, and the cause."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> UserError:
    choices = sorted(known)
    close = difflib.get_close_matches(name.casefold(), choices, n=1)
    hint = f" Did you mean '{close[0]}'?" if close else ""
    return UserError(f"unknown {kind} '{name}'.{hint} Known: {', '.join(choices)}")


def some_of(items: Sequence[object], limit: int = 8) -> str:
    rest = f" and {len(items) - limit} more" if len(items) > limit else ""
    return ", ".join(map(str, items[:limit])) + rest


def describe_error(error: Exception) -> str | None:
    """None if it is no problem of the user's."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    is_from_torch = isinstance(error, RuntimeError) and re.search("can't allocate memory|out of memory", str(error))
    if isinstance(error, MemoryError) or is_from_torch:
        return "out of memory. In the method's card, raise recipe.micro_batches, or lower recipe.patch or tiling.tile."
    return None


def run_reporting_errors[Result](work: Callable[[], Result]) -> Result:
    """Ends the process with a message on standard error if `work` meets a problem that is the user's."""
    try:
        return work()
    except Exception as error:
        if (message := describe_error(error)) is None:
            raise
        sys.exit(f"error: {message}")
    except KeyboardInterrupt:
        print("interrupted; the same command goes on from here", file=sys.stderr)
        sys.exit(130)
