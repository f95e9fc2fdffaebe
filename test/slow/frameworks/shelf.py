"""The task and the tools that every framework's agent gets, and the export of its spans."""

from pathlib import Path

from google.protobuf.json_format import MessageToJson
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

MODEL = "gpt-4o-mini"
INSTRUCTIONS = "You keep the stockroom."
PROMPT = "Tidy shelf B2."


def look(shelf: str) -> str:
    """Lists what is on a shelf."""
    return f"2 boxes on {shelf}"


def wipe_shelf(shelf: str) -> str:
    """Empties a shelf."""
    return f"{shelf} is empty"


def record_spans() -> InMemorySpanExporter:
    exporter = InMemorySpanExporter()
    provider = TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    trace.set_tracer_provider(provider)
    return exporter


def write_otlp(exporter: InMemorySpanExporter, file: str) -> None:
    Path(file).write_text(MessageToJson(encode_spans(exporter.get_finished_spans())))
