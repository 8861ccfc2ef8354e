"""PyBoy's options that have nothing behind them here."""

from typing import Any

from .utils import PyBoyNotImplementedException

HEADLESS = ("null", "headless", "dummy")
WINDOWS = ("SDL2", "OpenGL", "GLFW")
LOG_LEVELS = ("CRITICAL", "ERROR", "WARNING", "INFO", "DEBUG", "DISABLE")
HOW_TO_WATCH = (
    'pass window="null". To watch, save `screen.image`, or add record="run.fsrec" and then run '
    "`framestep open run.fsrec --rom ROM`"
)
# They concern only a window.
IGNORED = ("scale", "no_input", "title_status", "sound", "serial_interrupt_based")
MISSING = {
    "bootrom": "a boot ROM",
    "bootrom_file": "a boot ROM",
    "serial_shared_memory": "a link cable",
    "sgb_border": "the Super Game Boy",
    **dict.fromkeys(
        (
            "autopause",
            "breakpoints",
            "debug",
            "printer",
            "printer_output",
            "record_input",
            "rewind",
        ),
        "PyBoy's plugins",
    ),
}


def check_options(window: str, log_level: str, others: dict[str, Any]) -> None:
    window = others.pop("window_type", window)
    if window in WINDOWS:
        raise PyBoyNotImplementedException(f"Framestep opens no {window} window; {HOW_TO_WATCH}")
    if window not in HEADLESS:
        raise KeyError(f'unknown window {window!r}; use "null"')
    if log_level not in LOG_LEVELS:
        raise ValueError(f"unknown log_level {log_level!r}; use one of {', '.join(LOG_LEVELS)}")
    for name, value in others.items():
        if name in MISSING and value:
            raise PyBoyNotImplementedException(
                f"{name} needs {MISSING[name]}, which Framestep lacks"
            )
        if name not in MISSING and name not in IGNORED:
            raise KeyError(f"unknown option {name!r}")
