"""Fill the HTML templates in assets/."""

from importlib.resources import files
from typing import Any

import jinja2

from foldproof import __version__


def render(template: str, **values: Any) -> str:
    """The page as text. Values are escaped, unless the template marks them as safe."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("foldproof.teach", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    assets = files("foldproof.teach") / "assets"
    environment.globals["source"] = lambda name: (assets / name).read_text(encoding="utf-8")
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.get_template(template).render(values, version=__version__)
