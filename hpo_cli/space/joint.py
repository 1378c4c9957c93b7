"""The spaces of all families as one flat space, in which every parameter is a single value. Samplers see only this."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from hpo_cli.space.parameters import Choice, Fixed, Parameter, Space, Values

MODEL = "model"
# Stands where a family's name would, in a study of the user's own function.
FUNCTION = "function"


@dataclass(frozen=True)
class JointSpace:
    """With several families, `model` chooses one, and the other names start with their family's.
    A list is `name.length`, then `name[0]`, `name[1]` and so on."""

    families: Mapping[str, Space]

    @property
    def is_mixed(self) -> bool:
        return len(self.families) > 1

    @property
    def is_open(self) -> bool:
        """Whether the user's code draws its own parameters, so that none is known beforehand."""
        return FUNCTION in self.families and not self.families[FUNCTION].parameters

    @cached_property
    def flat(self) -> Space:
        model = [Parameter(MODEL, Choice(tuple(self.families)))] if self.is_mixed else []
        return Space((*model, *(flat for family in self.families for flat in self._flattened(family))))

    def key_of(self, family: str, name: str) -> tuple[str, ...]:
        """Where a config declares the parameter."""
        return ("space", name) if family == FUNCTION else ("space", family, name)

    @property
    def way_to_search_more(self) -> str:
        """A sentence for a space that has nothing to search, if there is a built-in one to add."""
        return "" if FUNCTION in self.families else " To search around it, add base: auto."

    def flat_name(self, family: str, name: str) -> str:
        return f"{family}.{name}" if self.is_mixed else name

    def _flattened(self, family: str) -> Iterator[Parameter]:
        for parameter in self.families[family].parameters:
            name = self.flat_name(family, parameter.name)
            length = parameter.length
            when = {MODEL: (family,)} if self.is_mixed else {}
            conditions = when | {self.flat_name(family, other): allowed for other, allowed in parameter.when.items()}
            if length is None:
                yield Parameter(name, parameter.domain, conditions)
                continue
            yield Parameter(f"{name}.length", length if length.size > 1 else Fixed((length.low,)), conditions)
            for index in range(length.high):
                longer = {f"{name}.length": tuple(range(index + 1, length.high + 1))} if index >= length.low else {}
                yield Parameter(f"{name}[{index}]", parameter.domain, conditions | longer)

    def family_of(self, flat: Values) -> str | None:
        """Gives the family that flat values belong to, or None for a trial of a mixed study that is not drawn yet."""
        return flat.get(MODEL) if self.is_mixed else next(iter(self.families))

    def unpack(self, flat: Values) -> tuple[str, Values]:
        """A family, and those of its values that `flat` has, under the names in the config."""
        family = str(self.family_of(flat))
        values = dict(flat) if self.is_open else Values()
        for parameter in self.families[family].parameters if family in self.families else ():
            name = self.flat_name(family, parameter.name)
            if parameter.length is None:
                if name in flat:
                    values[parameter.name] = flat[name]
            elif f"{name}.length" in flat or f"{name}[0]" in flat:
                names = (f"{name}[{index}]" for index in range(parameter.length.high))
                values[parameter.name] = [flat[item] for item in names if item in flat]
        return family, values

    def completed(self, drawn: Values) -> tuple[str, Values]:
        """Gives the family and its values, as `unpack` does, with the fixed values added."""
        return self.unpack(self.flat.draw(lambda parameter: drawn[parameter.name]))

    def pack(self, family: str, values: Values) -> Values:
        """Gives a family's drawn values under their flat names. It is the reverse of `unpack`."""
        flat: Values = {MODEL: family} if self.is_mixed else {}
        lengths = {parameter.name: parameter.length for parameter in self.families[family].parameters}
        for given, value in values.items():
            name = self.flat_name(family, given)
            length = lengths[given]
            if length is None:
                flat[name] = value
            else:
                if length.size > 1:
                    flat[f"{name}.length"] = len(value)
                flat |= {f"{name}[{index}]": item for index, item in enumerate(value)}
        return flat
