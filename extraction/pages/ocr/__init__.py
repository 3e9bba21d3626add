"""Reads images of text. Importing any module here loads the OCR libraries, so callers do so on demand."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read once, when onnxruntime is imported.
