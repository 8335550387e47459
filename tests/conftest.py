import os
from collections import Counter

import pytest
from filelock import FileLock
from hypothesis import settings
from kit import DATA, samples
from kit.browser import chromium, open_model, phone

import zoo
import zoo.testing

settings.register_profile("zoo", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("zoo")
if "PYTEST_XDIST_WORKER" in os.environ:  # the workers fill the cores, so more threads only spin
    os.environ.update(TF_NUM_INTRAOP_THREADS="1", OMP_NUM_THREADS="1")


@pytest.fixture(scope="session", autouse=True)
def common(tmp_path_factory):
    """A folder for what all the test processes share, the cache first."""
    base = tmp_path_factory.getbasetemp()
    folder = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    for name in ("ZOO_API_KEY", "TF_CONFIG", "TFHUB_CACHE_DIR"):
        os.environ.pop(name, None)
    os.environ.update(
        ZOO_CACHE=str(folder / "cache"), ZOO_DATA=str(DATA), ZOO_MODELS=str(folder / "unused")
    )
    return folder


@pytest.fixture(scope="session")
def models(common):
    return common / "models"


@pytest.fixture(scope="session")
def trained(common, models):
    """Give a model by name, trained the first time that any test asks for it."""
    recipes = {
        "mnist": lambda: ("mnist", {"data": "sample"}),
        "vae": lambda: ("vae", {"data": "sample", "epochs": 3, "batch_size": 32, "width": 16}),
        "gan": lambda: ("gan", {"data": "sample", "epochs": 1}),
        "regression": lambda: ("regression", {"data": samples.houses(common), "target": "price"}),
        "table": lambda: ("table", {"data": samples.customers(common), "target": "Left"}),
        "images": lambda: ("images", {"data": samples.shapes(common / "shapes"), "size": 64}),
        "text": lambda: ("text", {"data": samples.tickets(common)}),
    }

    def get(name):
        with FileLock(common / f"{name}.lock"):
            if name not in zoo.Registry(models).names():
                recipe, options = recipes.get(name, lambda: (name, {}))()
                zoo.train(recipe, models=models, quiet=True, **options)
        return zoo.load(name, models)

    return get


@pytest.fixture(scope="session")
def server(trained, models):
    """A server of the shared registry. It picks up models that are trained later."""
    trained("regression")
    with zoo.testing.serving(models, "--workers", "1") as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with phone(browser) as page:
        yield page


@pytest.fixture
def visit(page, trained, server):
    def go(name):
        trained(name)
        return open_model(page, server, name)

    return go


def pytest_collection_modifyitems(items):
    """The largest files go first, but after two long ones that would leave a worker alone."""
    sizes = Counter(item.path for item in items)
    items.sort(key=lambda x: (x.path.stem not in ("test_install", "test_workers"), -sizes[x.path]))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and os.environ.get("ZOO_NO_SKIPS"):
        report.outcome = "failed"
    return report
