"""`/openapi.json`: the routes of each model that is loaded, with its own inputs and labels."""

from collections.abc import Iterator
from importlib import metadata

from zoo.plugins.schemas import BYTES, FILE, NUMBER, TEXT, Schema, array, record
from zoo_serving.models.deployment import Deployment
from zoo_serving.models.served import Served

_LEAVES: dict[str, Schema] = {
    "DT_STRING": {"anyOf": [TEXT, BYTES]},
    "DT_BOOL": {"type": "boolean"},
}


def document(deployments: list[Deployment], needs_key: bool) -> Schema:
    paths = {
        "/v1/models": {"get": _operation("List the models and their versions")},
        "/healthz": {"get": _operation("Whether the server is alive")},
        "/readyz": {"get": _operation("Whether the models are warm")},
        "/metrics": {"get": _operation("Prometheus metrics", answers={"text/plain": TEXT})},
    }
    for route in filter(None, (deployment.routes.get(None) for deployment in deployments)):
        paths |= _own_paths(route.main)
        paths |= _tf_serving_paths(route.main)
    return {
        "openapi": "3.1.0",
        "info": {"title": "tf-zoo", "version": metadata.version("tf-zoo")},
        "paths": paths,
        "components": {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
        "security": [{"key": []}] if needs_key else [],
    }


def _own_paths(served: Served) -> Iterator[tuple[str, Schema]]:
    name = served.version.name
    for place, (label, endpoint) in enumerate(served.model.endpoints.items()):
        predictions = array(endpoint.output.schema(), least=0)
        answer = record("predictions", model=TEXT, version=NUMBER, predictions=predictions)
        answers = {"application/json": answer}
        if endpoint.output.draws:
            answers["image/png"] = FILE
        if "/" in label:
            continue
        ref, bodies = f"{name}/{label}" if place else name, endpoint.input.bodies()
        yield f"/predict/{ref}", {"post": _operation(f"{label}, from {name}", bodies, answers)}
        if endpoint.explains:
            summary = f"{label}, from {name}, with an explanation in each prediction"
            yield f"/explain/{ref}", {"post": _operation(summary, bodies, answers)}


def _tf_serving_paths(served: Served) -> Iterator[tuple[str, Schema]]:
    name, model = served.version.name, served.model
    base = f"/v1/models/{name}"
    yield base, {"get": _operation(f"The status of {name}'s versions")}
    yield f"{base}/metadata", {"get": _operation(f"The signatures of {name}")}
    forms = []
    for signature, spec in model.signatures.items():
        if not spec["inputs"]:
            continue
        rows = {key: _tensor(tensor, skip=1) for key, tensor in spec["inputs"].items()}
        whole = {key: _tensor(tensor, skip=0) for key, tensor in spec["inputs"].items()}
        required = [] if signature == "serving_default" else ["signature_name"]
        for field, value in (("instances", array(_named(rows))), ("inputs", _named(whole))):
            properties = {"signature_name": {"const": signature}, field: value}
            forms.append(record(field, *required, **properties))
    body = {"application/json": {"anyOf": forms or [{}]}}
    yield f"{base}:predict", {"post": _operation(f"Run a signature of {name}", body)}
    if model.bundle.endpoint_for("serving_default"):
        return
    for action in ("classify", "regress"):
        signatures = {"enum": list(model.signatures)}
        examples = record("examples", signature_name=signatures, examples=array(record()))
        operation = _operation(f"{action} tf.Examples", {"application/json": examples})
        yield f"{base}:{action}", {"post": operation}


def _named(tensors: dict[str, Schema]) -> Schema:
    named = record(*tensors) | {"properties": tensors}
    return {"anyOf": [named, *tensors.values()]} if len(tensors) == 1 else named


def _tensor(spec: Schema, skip: int) -> Schema:
    schema: Schema = _LEAVES.get(spec["dtype"], NUMBER)
    if "INT" in spec["dtype"]:
        schema = {"type": "integer"}
    for dimension in reversed(spec.get("tensor_shape", {}).get("dim", [])[skip:]):
        size = int(dimension["size"])
        schema = array(schema) if size < 0 else array(schema, size, size)
    return schema


def _operation(
    summary: str, bodies: dict[str, Schema] | None = None, answers: dict[str, Schema] | None = None
) -> Schema:
    def content(schemas: dict[str, Schema]) -> Schema:
        return {"content": {kind: {"schema": schema} for kind, schema in schemas.items()}}

    refusal = content({"application/json": record("error", error=TEXT)})
    responses = {
        "200": {"description": "The answer"} | content(answers or {"application/json": record()}),
        "default": {"description": "A refusal, with its reason"} | refusal,
    }
    body = {"requestBody": {"required": True} | content(bodies)} if bodies else {}
    return {"summary": summary, "responses": responses} | body
