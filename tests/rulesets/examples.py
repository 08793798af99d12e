from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path


@cache
def example(name):
    """The module of an example plug-in, without installing it."""
    module = name.replace("-", "_")
    spec = spec_from_file_location(module, Path(__file__).parents[2] / "examples" / name / f"{module}.py")
    loaded = module_from_spec(spec)
    spec.loader.exec_module(loaded)
    return loaded
