"""What evolution decides about the paper's GCN, and the operators that vary it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from numpy.random import Generator

from noctule.errors import BadInput
from noctule.gcn.architecture import Layer, Offset
from noctule_fw.model.model_file import MAX_LAYERS

Choice = TypeVar("Choice")


@dataclass(frozen=True)
class Genome:
    pre: tuple[Layer, ...]
    main: tuple[Layer, ...]
    classes: int
    shape: tuple[int, int]
    """The matrix's rows and columns."""
    bits: int
    passes: int = 1

    @property
    def layers(self) -> int:
        return len(self.pre) + len(self.main)


@dataclass(frozen=True)
class PaperBreeder:
    """A `Breeder` with the operators of McElroy and Howells. Each list of choices runs from cheapest to dearest."""

    fits: Callable[[Genome], bool]
    """Whether a genome is within the budget of bytes and time."""
    class_counts: Sequence[int]
    shapes: Sequence[tuple[int, int]]
    passes: Sequence[int] = (1, 2, 3)
    most_layers: int = MAX_LAYERS
    pre_offsets: tuple[int, int] = (4, 9)
    """The fewest and most offsets of a new layer."""
    main_offsets: tuple[int, int] = (1, 3)
    main_share: float = 0.3
    """The share of new genomes that have a Main group."""
    moved_share: float = 1.0
    """The share of offsets for which a mutation draws its -1, 0 or 1. The rest get 0."""

    def random(self, rng: Generator) -> Genome:
        shape = pick(self.shapes, rng)
        layers = int(rng.integers(1, self.most_layers + 1))
        main_layers = int(rng.integers(1, layers // 2 + 1)) if layers > 1 and rng.random() < self.main_share else 0
        pre = tuple(_random_layer(self.pre_offsets, shape, rng) for _ in range(layers - main_layers))
        main = tuple(_random_layer(self.main_offsets, shape, rng) for _ in range(main_layers))
        return Genome(pre, main, pick(self.class_counts, rng), shape, bits=1, passes=pick(self.passes, rng))

    def cross(self, first: Genome, second: Genome, rng: Generator) -> Genome:
        """The first half of each layer from one parent and the second half from the other."""
        pre, main = _cross_layers(first.pre, second.pre), _cross_layers(first.main, second.main)
        return replace(first, pre=pre, main=main, classes=pick((first.classes, second.classes), rng))

    def mutate(self, genome: Genome, rng: Generator) -> Genome:
        """Add -1, 0 or 1 to every coordinate, and to the place of the class count among its choices."""

        def moved(offset: Offset) -> Offset:
            stays = self.moved_share < 1 and rng.random() >= self.moved_share
            return offset if stays else _jitter(offset, genome.shape, rng)

        def jittered(layers: tuple[Layer, ...]) -> tuple[Layer, ...]:
            return tuple(tuple(map(moved, layer)) for layer in layers)

        classes = neighbour(self.class_counts, genome.classes, int(rng.integers(-1, 2)))
        return replace(genome, pre=jittered(genome.pre), main=jittered(genome.main), classes=classes)

    def trimmed(self, genome: Genome, rng: Generator) -> Genome:
        """`genome`, cut down at random until it fits."""
        while not self.fits(genome):
            cuts = [cut for cut in self._cuts(genome) if cut != genome]
            smaller = replace(genome, classes=neighbour(self.class_counts, genome.classes, -1))
            if not cuts and smaller == genome:
                raise over_budget()
            genome = pick(cuts, rng) if cuts else smaller
        return genome

    def from_json(self, fields: dict[str, Any]) -> Genome:
        def frozen(value: Any) -> Any:  # noqa: ANN401
            return tuple(map(frozen, value)) if isinstance(value, list) else value

        # A checkpoint of release 0.1 also holds a class balance, which the paper's method never used.
        return Genome(**{name: frozen(value) for name, value in fields.items() if name != "balance"})

    def _cuts(self, genome: Genome) -> list[Genome]:
        return [
            replace(genome, pre=_shorten_longest(genome.pre), main=_shorten_longest(genome.main)),
            replace(genome, pre=genome.pre[: max(1, len(genome.pre) - 1)]),
            replace(genome, main=genome.main[:-1]),
            replace(genome, shape=neighbour(self.shapes, genome.shape, -1)),
        ]


def over_budget() -> BadInput:
    return BadInput("Not even the smallest network fits the budget; raise `max_bytes` or max_decision_us.")


def pick(choices: Sequence[Choice], rng: Generator) -> Choice:
    return choices[int(rng.integers(len(choices)))]


def neighbour(choices: Sequence[Choice], current: Choice, step: int) -> Choice:
    return choices[min(max(choices.index(current) + step, 0), len(choices) - 1)]


def _random_layer(sizes: tuple[int, int], shape: tuple[int, int], rng: Generator) -> Layer:
    rows, columns = shape
    count = min(int(rng.integers(sizes[0], sizes[1] + 1)), rows * columns)
    places = rng.choice(rows * columns, count, replace=False).tolist()
    return tuple((place // columns - rows // 2, place % columns - columns // 2) for place in places)


def _jitter(offset: Offset, shape: tuple[int, int], rng: Generator) -> Offset:
    down, right = (
        (coordinate + int(rng.integers(-1, 2)) + size // 2) % size - size // 2
        for coordinate, size in zip(offset, shape, strict=True)
    )
    return down, right


def _cross_layers(first: tuple[Layer, ...], second: tuple[Layer, ...]) -> tuple[Layer, ...]:
    """The child has as many layers as `first`, and those that `second` lacks pass whole."""
    pairs = zip(first, second, strict=False)
    return tuple(one[: len(one) // 2] + other[len(other) // 2 :] for one, other in pairs) + first[len(second) :]


def _change_layer(layers: tuple[Layer, ...], index: int, layer: Layer) -> tuple[Layer, ...]:
    return (*layers[:index], layer, *layers[index + 1 :])


def _shorten_longest(layers: tuple[Layer, ...]) -> tuple[Layer, ...]:
    if not layers:
        return layers
    longest = max(layers, key=len)
    return _change_layer(layers, layers.index(longest), longest[:-1] or longest)
