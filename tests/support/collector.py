"""An OTLP collector on the loopback, which decodes what it is sent."""

import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


@dataclass
class Span:
    name: str
    id: str
    parent_id: str
    trace_id: str
    kind: str
    failed: bool
    start: int
    end: int
    attributes: dict
    resource: dict


class Collector:
    """While `answering` is clear, it takes requests and hangs."""

    def __init__(self):
        self.spans, self.bodies, self.headers = [], [], []
        self.answering, self.reached = threading.Event(), threading.Event()
        self.answering.set()
        collector = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                collector.reached.set()
                collector.answering.wait()
                if self.path == "/v1/traces":
                    collector._take(body, self.headers)
                self.send_response(200)
                self.send_header("Content-Length", "0")
                self.end_headers()

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *arguments: None  # A sender that gave up.
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()

    def named(self, name):
        return [span for span in self.spans if span.name == name]

    def tree(self, parent_id=""):
        """Nested pairs of a name and the children, in the order in which they began."""
        children = sorted((span for span in self.spans if span.parent_id == parent_id), key=lambda s: s.start)
        return [(span.name, self.tree(span.id)) for span in children]

    def _take(self, body, headers):
        self.bodies.append(body)
        self.headers.append(headers)
        for batch in ExportTraceServiceRequest.FromString(body).resource_spans:
            for span in (span for scope in batch.scope_spans for span in scope.spans):
                ids = span.span_id.hex(), span.parent_span_id.hex(), span.trace_id.hex()
                kind, failed = (
                    span.SpanKind.Name(span.kind),
                    span.status.code == span.status.STATUS_CODE_ERROR,
                )
                times = span.start_time_unix_nano, span.end_time_unix_nano
                attributes = _values(span.attributes), _values(batch.resource.attributes)
                self.spans.append(Span(span.name, *ids, kind, failed, *times, *attributes))


def _values(attributes):
    return {each.key: _value(each.value) for each in attributes}


def _value(value):
    kind = value.WhichOneof("value")
    return list(map(_value, value.array_value.values)) if kind == "array_value" else getattr(value, kind)
