"""Says in plain words why the child process ended."""

import signal
from collections.abc import Sequence

_OUT_OF_MEMORY = "Free some memory, or choose a smaller model."
_NO_MEMORY_SIGNS = ("bad_alloc", "failed to allocate", "unable to allocate", "cannot allocate", "memoryerror")
_BAD_FILE_SIGNS = ("gguf_init", "error loading model", "failed to load model")


def explain_exit(code: int, log: Sequence[str], path: str) -> str:
    """`code` is negative if a signal ended the process, and `log` is the last lines that it wrote."""
    text = "\n".join(log).lower()
    if "libgomp" in text:
        return "llama.cpp needs the system's OpenMP library. Install libgomp1 (Debian, Ubuntu) or libgomp."
    if code == -signal.SIGILL:
        return "This processor lacks instructions that llama.cpp needs (AVX2 on x86). Use a model endpoint."
    if any(sign in text for sign in _NO_MEMORY_SIGNS):
        return f"There is not enough memory. {_OUT_OF_MEMORY}"
    if code == -signal.SIGKILL:
        return f"Its process was killed, most likely for lack of memory. {_OUT_OF_MEMORY}"
    if any(sign in text for sign in _BAD_FILE_SIGNS):
        return (
            f"{path} is damaged, or is not a model that llama.cpp can load. "
            "Replace it; a downloaded model is fetched again if you delete it."
        )
    ending = f"was ended by signal {-code}" if code < 0 else f"exited with status {code}"
    return f"Its process {ending}." + (f" The last line of its log is: {log[-1]}" if log else "")
