"""What the server says about a model: to the page, and to TensorFlow Serving's clients."""

from typing import Any

from zoo.format1 import endpoint_records
from zoo.registry.manifest import EndpointRecord
from zoo_serving.models.deployment import Deployment
from zoo_serving.models.served import Served


def summary(deployment: Deployment) -> dict[str, Any]:
    """Of the training data it has only the labels, and the columns with their usual values."""
    history, route = deployment.history, deployment.routes.get(None)
    versions = []
    for number, version in reversed(history.versions.items()):
        served = deployment.loaded.get(number)
        row = {"version": number, "aliases": history.aliases_of(number), "loaded": bool(served)}
        try:
            manifest = (served.version if served else version).manifest
            row |= {"created": manifest.created, "summary": manifest.recipe.get("summary")}
            records = endpoint_records(manifest, version.path)
            row["endpoints"] = _as_served(records, served) if served else records
            row["metrics"] = manifest.metrics
        except Exception:  # it may hold anything
            row["error"] = "its manifest cannot be read"
        versions.append(
            {"error": deployment.load_error(number), "held_back": history.held.get(number)} | row
        )
    return {
        "name": history.name,
        "default": route and route.main.version.number,
        "canary": route
        and route.canary
        and {"version": route.canary.version.number, "share": route.share},
        "error": deployment.error,
        "versions": versions,
    }


def _as_served(records: dict[str, EndpointRecord], served: Served) -> dict[str, Any]:
    """Without its task's plugin, an endpoint answers in a plainer form than was recorded."""
    described = {}
    for name, record in records.items():
        endpoint = served.model.endpoints[name]
        task = endpoint.output
        gives = {**record["gives"], "schema": task.schema(), "display": task.display()}
        described[name] = {**record, "gives": gives, "explains": endpoint.explains}
    return described


def status(deployment: Deployment, number: int) -> dict[str, Any]:
    loaded = number in deployment.loaded
    error = None if loaded else deployment.load_error(number)
    return {
        "version": str(number),
        "state": "AVAILABLE" if loaded else "END",
        "status": {"error_code": "UNKNOWN" if error else "OK", "error_message": error or ""},
    }
