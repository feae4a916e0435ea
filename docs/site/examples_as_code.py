"""An extension of Griffe, which reads the docstrings: it fences their examples, so that they show as code."""

import re
from typing import Any

import griffe


class ExamplesAsCode(griffe.Extension):  # type: ignore[misc,unused-ignore]
    def on_instance(self, *, obj: Any, **_: Any) -> None:
        if obj.docstring:
            obj.docstring.value = re.sub(r"(?m)^>>> .*(\n.+)*", r"```pycon\n\g<0>\n```", obj.docstring.value)
