"""The command line: parse, call, show. Commands import torch only when they run."""
