"""`POST /predict/<ref>` and `/explain/<ref>`: users' files, texts and rows in, predictions out."""

from zoo_serving.http.bodies import read_query
from zoo_serving.http.messages import Request, Response, json_response
from zoo_serving.models.fleet import Fleet
from zoo_serving.models.served import Served


def answer(fleet: Fleet, request: Request, ref: str, name: str | None = None) -> Response:
    served = _resolve(fleet, request, ref)
    endpoint = served.model.endpoint(name)
    query = read_query(request, fleet.capacity, endpoint.input)
    values = served.run(endpoint, query.inputs, query.count, query.seed)
    if endpoint.output.draws and _wants_png(request):
        across = len(values) if endpoint.input.is_sequence else None
        return Response(endpoint.output.sheet(values, across), content_type="image/png")
    return json_response(served.model.answer(endpoint.output.present(values)))


def explain(fleet: Fleet, request: Request, ref: str, name: str | None = None) -> Response:
    served = _resolve(fleet, request, ref)
    endpoint = served.model.endpoint(name)
    query = read_query(request, fleet.capacity, endpoint.input)
    return json_response(served.model.answer(served.explain(endpoint, query.inputs)))


def _resolve(fleet: Fleet, request: Request, ref: str) -> Served:
    model, at, selector = ref.partition("@")
    served = fleet.resolve(model, selector if at else None)
    request.version = served.version
    return served


def _wants_png(request: Request) -> bool:
    return request.accept_mimetypes.best_match(["application/json", "image/png"]) == "image/png"
