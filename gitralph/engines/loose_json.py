"""JSON whose shape we do not control."""

import json
import math


class Json:
    """A value whose shape may change with any release: what is missing or mistyped reads as empty."""

    def __init__(self, value: object) -> None:
        self._value = value

    @classmethod
    def parse(cls, data: bytes | str) -> "Json":
        try:
            return cls(json.loads(data if isinstance(data, str) else data.decode(errors="replace")))
        except (ValueError, RecursionError):
            return cls(None)

    def __getitem__(self, key: str) -> "Json":
        return Json(self._value.get(key) if isinstance(self._value, dict) else None)

    def __bool__(self) -> bool:
        return bool(self._value)

    @property
    def text(self) -> str:
        return self._value if isinstance(self._value, str) else ""

    @property
    def number(self) -> float | None:
        return self._value if isinstance(self._value, int | float) and 0 <= self._value < math.inf else None

    @property
    def count(self) -> int:
        return int(self.number or 0)

    @property
    def children(self) -> list["Json"]:
        values = list(self._value.values()) if isinstance(self._value, dict) else self._value
        return [Json(value) for value in values] if isinstance(values, list) else []
