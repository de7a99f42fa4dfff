"""Options are declared once, as a frozen dataclass. The form, the flags, validation and the saved file derive from it.

This module and `catalogue` import no numerics, so that `--help` stays quick.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Self

from bssgui.arguments import refusal
from bssgui.errors import InputError

Value = bool | int | float | str


@dataclass(frozen=True)
class Option:
    """One setting of a method. Its type is that of its default."""

    default: Value
    label: str
    help: str
    low: float = 0
    high: float = 0
    choices: tuple[str, ...] = ()

    def checked(self, name: str, value: Any) -> Value:
        """`value` as the option's own type, or an error that says what is allowed."""
        if isinstance(self.default, bool):
            if not getattr(value, "ndim", 0) and value in (True, False):
                return bool(value)
            allowed = "true or false"
        elif isinstance(self.default, str):
            if isinstance(value, str) and value in self.choices:
                return str(value)
            allowed = "one of " + ", ".join(self.choices)
        else:
            whole = isinstance(self.default, int)
            if isinstance(value, Integral if whole else Real) and self.low <= float(value) <= self.high:
                return int(float(value)) if whole else float(value)
            allowed = f"a {'whole ' if whole else ''}number from {self.low:g} to {self.high:g}"
        raise refusal(value, f"The option {name} must be {allowed}")


def option(
    default: Value, label: str, help: str, *, low: float = 0, high: float = 0, choices: tuple[str, ...] = ()
) -> Any:
    """Declare a field of an `Options` dataclass."""
    return field(default=default, metadata={"option": Option(default, label, help, low, high, choices)})


@dataclass(frozen=True)
class Options:
    """The base of each method's options."""

    @classmethod
    def declared(cls) -> dict[str, Option]:
        return {item.name: item.metadata["option"] for item in fields(cls)}

    @classmethod
    def from_values(cls, values: Mapping[str, Any]) -> Self:
        """The defaults, with `values` checked and put in their place."""
        declared = cls.declared()
        for name in values.keys() - declared.keys():
            known = f"its options are {', '.join(declared)}" if declared else "it has none"
            raise InputError(f"This method has no option {name}; {known}.")
        return cls(**{name: declared[name].checked(name, value) for name, value in values.items()})


def flag(name: str) -> str:
    """What an option is called on the command line."""
    return "--" + name.replace("_", "-")
