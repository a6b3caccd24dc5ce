"""Turns teachers' judgement into a better conversational tutor."""

import logging
import os
import sys

# TRL and the hub client report usage unless this is set before they are imported.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"


def _to_stderr(record: logging.LogRecord) -> bool:
    """DeepSpeed logs to stdout, which is for results. accelerate imports it wherever it is installed."""
    if record.levelno >= logging.WARNING and record.funcName != "get_accelerator":
        print(f"DeepSpeed: {record.getMessage()}", file=sys.stderr)
    return False


logging.getLogger("DeepSpeed").addFilter(_to_stderr)
