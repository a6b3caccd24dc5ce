"""Turns teachers' judgement into a better conversational tutor."""

import os

# TRL and the hub client report usage unless this is set before they are imported.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
