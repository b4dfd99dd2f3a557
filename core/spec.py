"""Descriptions that are checked, never change, and can be stored as JSON."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from core.errors import InputError


class Spec(BaseModel):
    """An immutable description that can be stored as JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="constants", defer_build=True)

    def but(self, **changes: Any) -> Self:
        """A copy with some values changed and checked."""
        try:
            return self.model_validate({key: getattr(self, key) for key in self.model_fields_set} | changes)
        except ValidationError as error:
            problem = error.errors()[0]
            setting = str(problem["loc"][0]).replace("_", " ")
            value = str(problem["input"])
            why = problem["msg"]
            raise InputError(t"“{value}” will not do for {setting}. {why}.") from error
