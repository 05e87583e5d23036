"""The `inner_hits` option of the joining queries, whose model is in the `hits` package."""

from functools import cached_property
from typing import Annotated, Any

from pydantic import AfterValidator, GetPydanticSchema

from dismax.common.json_codec import JsonObject
from dismax.common.model import Model
from dismax.common.stored_input import is_stored_input


class InnerHitsSection(Model):
    """`hits` imports this package, so it supplies the model by subclassing this class."""


class InnerHitsBody(dict[str, Any]):
    @cached_property
    def options(self) -> InnerHitsSection:
        (model,) = InnerHitsSection.__subclasses__()
        return model.parse(dict(self))


def _validate_inner_hits(body: JsonObject) -> InnerHitsBody:
    validated = InnerHitsBody(body)
    if not is_stored_input() and InnerHitsSection.__subclasses__():
        _ = validated.options
    return validated


InnerHitsJson = Annotated[
    InnerHitsBody,
    GetPydanticSchema(lambda _, handler: handler(JsonObject)),
    AfterValidator(_validate_inner_hits),
]
