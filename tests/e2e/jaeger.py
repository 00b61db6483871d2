"""A real Jaeger. conda-forge's is 1.31, which is older than its OTLP receiver, so a relay stands in front of it.

The relay is an OTLP/gRPC server built from OpenTelemetry's own protobuf package. It changes only the spans' encoding.
"""

import json
from concurrent.futures import ThreadPoolExecutor

import grpc
from lab import free_port, http
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc

UNUSED_PORTS = [
    "admin.http.host-port",
    "collector.grpc-server.host-port",
    "collector.http-server.host-port",
    "http-server.host-port",
    "processor.jaeger-binary.server-host-port",
    "processor.jaeger-compact.server-host-port",
    "processor.zipkin-compact.server-host-port",
    "query.grpc-server.host-port",
]


class Jaeger(trace_service_pb2_grpc.TraceServiceServicer):
    def __init__(self, lab):
        names = [*UNUSED_PORTS, "collector.zipkin.host-port", "query.http-server.host-port"]
        addresses = {name: f"127.0.0.1:{free_port()}" for name in names}
        lab.start("jaeger", "jaeger-all-in-one", *(f"--{name}={address}" for name, address in addresses.items()))
        self.zipkin, self.query = (f"http://{addresses[name]}" for name in names[-2:])
        lab.wait_for("jaeger", lambda: http(f"{self.query}/api/services"))
        relay = grpc.server(ThreadPoolExecutor(2))
        trace_service_pb2_grpc.add_TraceServiceServicer_to_server(self, relay)
        self.otlp = f"127.0.0.1:{relay.add_insecure_port('127.0.0.1:0')}"
        relay.start()
        lab.callback(relay.stop, 0)

    def Export(self, request, _):
        for batch in request.resource_spans:
            service = attributes(batch.resource)["service.name"]
            spans = [as_zipkin(service, span) for scope in batch.scope_spans for span in scope.spans]
            http(f"{self.zipkin}/api/v2/spans", spans)
        return trace_service_pb2.ExportTraceServiceResponse()

    def find(self, service, tags):
        return json.loads(http(f"{self.query}/api/traces", service=service, tags=json.dumps(tags)))["data"]


def attributes(owner):
    return {
        attribute.key: str(getattr(attribute.value, attribute.value.WhichOneof("value")))
        for attribute in owner.attributes
    }


def as_zipkin(service, span):
    events = [
        {"timestamp": event.time_unix_nano // 1000, "value": f"{event.name} {attributes(event)}"}
        for event in span.events
    ]
    return {
        "traceId": span.trace_id.hex(),
        "id": span.span_id.hex(),
        **({"parentId": span.parent_span_id.hex()} if span.parent_span_id else {}),
        "name": span.name,
        "timestamp": span.start_time_unix_nano // 1000,
        "duration": max(1, (span.end_time_unix_nano - span.start_time_unix_nano) // 1000),
        "localEndpoint": {"serviceName": service},
        "tags": attributes(span),
        "annotations": events,
    }
