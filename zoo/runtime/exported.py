"""A version that the zoo exported. Its manifest says what each endpoint takes and gives."""

import functools
import threading
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from zoo import format1
from zoo.errors import ZooError, listing
from zoo.plugins import records
from zoo.plugins.kind import Tensors
from zoo.plugins.task import Task
from zoo.registry.manifest import CascadeRecord, EndpointRecord, Manifest
from zoo.runtime import tensors
from zoo.runtime.cascade import Cascade
from zoo.runtime.endpoint import Endpoint
from zoo.runtime.graph import SIGNATURES, Graph, network_signature
from zoo.runtime.twin import Twin


class Exported:
    rows_are_independent = True

    def __init__(self, folder: Path, manifest: Manifest, graph: Graph | None = None) -> None:
        self.manifest, self._folder = manifest, folder
        self._graph, self._loading = graph, threading.Lock()
        self.signatures: dict[str, Any] = orjson.loads((folder / SIGNATURES).read_bytes())
        self._twins: dict[str, Twin] = {}
        described = format1.endpoint_records(manifest, folder)
        self.endpoints = {name: self._endpoint(name, each) for name, each in described.items()}

    @property
    def graph(self) -> Graph:
        """The SavedModel in TensorFlow, which is loaded only if something asks for it."""
        with self._loading:
            self._graph = self._graph or Graph(self._folder, inline=True)
        return self._graph

    def endpoint_for(self, signature: str) -> Endpoint:
        if signature == "serving_default":
            return next(iter(self.endpoints.values()))
        if signature not in self.endpoints:
            raise ZooError(f"{signature} is for the zoo's own use: call {listing(self.endpoints)}")
        return self.endpoints[signature]

    def warm_up(self) -> None:
        for place, (name, endpoint) in enumerate(self.endpoints.items()):
            if place and endpoint.output.is_metric:
                continue  # it is seldom served, and may be all that would need TensorFlow
            if len(samples := endpoint.input.samples()):
                endpoint.output.present(endpoint.run(samples[:1]))
            else:
                self.graph.prepare(name)

    def _endpoint(self, name: str, record: EndpointRecord) -> Endpoint:
        kind, task = records.kind_of(record, self._folder), records.task_of(record, self._folder)
        if kind is None:
            whole = functools.partial(self._run_signature, name, task)
            return Endpoint(records.RecordedKind(record["takes"]), task, whole)
        network: format1.Network = functools.partial(self._run_network, name)
        if record["twin"]:
            network = self._twin(record["twin"])
        encoder = self._twin(record["encoder_twin"]) if "encoder_twin" in record else None
        cascade = self._cascade(record["cascade"]) if "cascade" in record else None
        network = format1.adapted(self.manifest, network, task)
        return Endpoint(kind, task, network, encoder, cascade=cascade)

    def _cascade(self, record: CascadeRecord) -> Cascade:
        encoder, head = self._twin(record["encoder_twin"]), self._twin(record["twin"])
        return Cascade(encoder, head, record["threshold"])

    def _twin(self, path: str) -> Twin:
        if path not in self._twins:
            self._twins[path] = Twin(self._folder / path)
        return self._twins[path]

    def _run_signature(self, name: str, task: Task, inputs: Tensors) -> Tensors:
        return {"values": task.from_tensors(self.graph.run(name, inputs))}

    def _run_network(self, name: str, inputs: Tensors) -> Tensors:
        # On some processors oneDNN takes seconds over a lone image, so it goes with its copy.
        is_lone_image = any(len(x) == 1 and x.ndim == 4 for x in inputs.values())
        fed = {key: x.repeat(2, axis=0) if is_lone_image else x for key, x in inputs.items()}
        signature = network_signature(name)
        for key, spec in self.signatures[signature]["inputs"].items():
            fed[key] = np.asarray(fed[key], tensors.DTYPES[spec["dtype"]])
        outputs = self.graph.run(signature, fed)
        return {key: x[:1] for key, x in outputs.items()} if is_lone_image else outputs
