"""Values that cost a pass over the rows are computed on first use, since a page or a plot reads few of them."""

from collections.abc import Callable
from typing import Any


class LazyField[T]:
    """A dataclass field that takes a value, or a function that returns it and is called on the first read."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, instance: object, value: T | Callable[[], T]) -> None:
        vars(instance)[self._name] = value

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return None  # type: ignore[return-value]  # the field's default
        value: T = instance.__dict__[self._name]
        if callable(value):
            value = instance.__dict__[self._name] = value()
        return value


def is_pending(instance: object, field_name: str) -> bool:
    """Whether the lazy field `field_name` has not been computed yet."""
    return callable(vars(instance)[field_name])
