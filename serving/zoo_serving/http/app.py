"""The Flask app and its routes."""

import functools
import os
from typing import Any

import flask
from flask import Flask
from prometheus_client import CONTENT_TYPE_LATEST
from werkzeug.exceptions import HTTPException
from werkzeug.routing import MapAdapter

import zoo
from zoo_serving.http import descriptions, errors, openapi, predict, tf_serving
from zoo_serving.http.gate import Gate
from zoo_serving.http.messages import Request, Response, json_response
from zoo_serving.http.records import Metrics
from zoo_serving.models.capacity import Unavailable
from zoo_serving.models.deployment import Deployment
from zoo_serving.models.fleet import Fleet
from zoo_serving.settings import Settings

_PAGE_POLICY = "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'"
_ADDRESS = (
    *("REQUEST_METHOD", "wsgi.url_scheme", "HTTP_HOST", "SERVER_NAME", "SERVER_PORT"),
    *("SCRIPT_NAME", "PATH_INFO", "QUERY_STRING"),
)

_request = flask.request._get_current_object  # type: ignore[attr-defined]


class App(Flask):
    request_class = Request

    def __init__(self, registry: zoo.Registry, settings: Settings) -> None:
        super().__init__("zoo_serving")
        self.fleet = Fleet(registry, settings)
        self.metrics = Metrics(self.fleet)
        self.gate = Gate(settings, self.fleet, self.metrics)
        self.url_map.merge_slashes = False
        self.before_request(lambda: self.gate.before(_request()))
        self.after_request(lambda response: self.gate.after(_request(), response))
        for family in (zoo.ZooError, HTTPException):
            self.register_error_handler(family, errors.refusal)
        self._adapter = functools.lru_cache(256)(self._bind)
        self.ensure_sync = functools.cache(super().ensure_sync)  # type: ignore[method-assign]

    def create_url_adapter(self, request: flask.Request | None) -> MapAdapter | None:
        """Routing costs more than a small model does, so it is done once for each address."""
        if request is None or self.config["TRUSTED_HOSTS"]:
            return super().create_url_adapter(request)
        return self._adapter(*map(request.environ.get, _ADDRESS))

    def _bind(self, *address: str | None) -> MapAdapter | None:
        environ = {k: v for k, v in zip(_ADDRESS, address, strict=True) if v is not None}
        adapter: Any = super().create_url_adapter(Request(environ))
        adapter.match = functools.cache(adapter.match)
        return adapter


def create_app(models: str | os.PathLike[str] | None = None, **settings: Any) -> App:
    """The app for a registry's folder. The `settings` are the fields of `Settings`."""
    chosen = Settings(**settings)
    app = App(zoo.Registry(models), chosen)
    fleet = app.fleet

    def deployments() -> list[Deployment]:
        with fleet.capacity.slow:
            fleet.started.wait()
        return fleet.deployments()

    @app.post("/predict/<ref>")
    @app.post("/predict/<ref>/<name>")
    def predict_route(ref: str, name: str | None = None) -> Response:
        return predict.answer(fleet, _request(), ref, name)

    @app.post("/explain/<ref>")
    @app.post("/explain/<ref>/<name>")
    def explain_route(ref: str, name: str | None = None) -> Response:
        return predict.explain(fleet, _request(), ref, name)

    @app.route("/v1/<path:path>", methods=tf_serving.METHODS)
    @app.route("/V1/<path:path>", methods=tf_serving.METHODS)
    def tf_serving_route(path: str) -> Response:
        return tf_serving.answer(fleet, _request(), path)

    @app.get("/v1/models")
    def list_models() -> Response:
        return json_response({"models": list(map(descriptions.summary, deployments()))})

    @app.get("/openapi.json")
    def describe() -> Response:
        return json_response(openapi.document(deployments(), bool(chosen.api_key)))

    @app.get("/")
    def page() -> flask.Response:
        response = app.send_static_file("index.html")
        response.headers["Content-Security-Policy"] = _PAGE_POLICY
        return response

    @app.get("/healthz")
    def healthz() -> Response:
        if not fleet.is_alive:
            raise Unavailable("the server no longer follows the registry: restart it")
        return json_response({"status": "ok"})

    @app.get("/readyz")
    def readyz() -> Response:
        if reason := fleet.why_not_ready():
            raise Unavailable(reason)
        return json_response({"status": "ready"})

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(app.metrics.text(), content_type=CONTENT_TYPE_LATEST)

    return app
