"""Loads the exit guard through PYTHONPATH, and then the sitecustomize module that this one hides."""

import os
import sys

if sys.version_info >= (3, 6):
    import passk_guard

sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = this
