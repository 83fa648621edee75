"""The graph of a pipeline that is being defined, and its nodes."""

from __future__ import annotations

import contextlib
import contextvars
import inspect
import numbers
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

from . import _device, _native, _registry
from ._graph import Node, Step

_PACKAGE = os.path.dirname(__file__) + os.sep
_REAL_DRAWS = ("uniform", "normal")
_building: contextvars.ContextVar[Builder | None] = contextvars.ContextVar("builder", default=None)


def origin() -> str:
    """The line of the user's code that has called pixfeed."""
    frame = inspect.currentframe()
    while frame and frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}" if frame else ""


class Builder:
    """
    Attributes:
        closers: Called once when the pipeline is closed, from any thread.
        feeding: For each source that is fed, its defaults for `feed_input`.
        failures: Exceptions on their way from a callback to the consumer, by their tokens.
        first_epoch: The epoch that `set_epoch` last moved to. Every source starts afresh there.
    """

    def __init__(self, batch_size: int, device: int) -> None:
        self.handle = _native.graph_create()
        self.batch_size = batch_size
        self.device = device
        self.closers: list[Callable[[], None]] = []
        self.feeding: dict[str, dict[str, Any]] = {}
        self.failures: dict[str, BaseException] = {}
        self.first_epoch = 0
        self._operators: dict[int, str] = {}

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        token = _building.set(self)
        try:
            yield
        finally:
            _building.reset(token)

    def parse_device(self, device: _device.Device) -> int:
        """ "gpu" is the pipeline's own, if it has one."""
        is_own = isinstance(device, str) and device.lower() in ("gpu", "cuda", "auto")
        return self.device if is_own and self.device != _device.CPU else _device.parse(device)

    def own(self, node: Node) -> int:
        """The id of one of this graph's nodes."""
        if not isinstance(node, GraphNode):
            raise TypeError(
                "a transform's inner steps can only be image operators; for a choice between other "
                "nodes, use ops.where"
            )
        if node._builder is not self:
            raise ValueError("the node belongs to another pipeline")
        return node._id

    def options(
        self, inputs: Sequence[Any] = (), device: _device.Device = None, preserve: bool = False
    ) -> _native.NodeOptions:
        """Inputs that are numbers become constants."""
        ids = tuple(self.own(self.as_node(value)) for value in inputs)
        number = 0 if device is None else self.parse_device(device)
        return ids, os.fsencode(origin()), device is not None, number, bool(preserve)

    def nodes(self, first: int, count: int = 1) -> list[GraphNode]:
        return [GraphNode(self, first + i) for i in range(count)]

    def add_step(
        self,
        step: Step,
        inputs: Sequence[Any],
        device: _device.Device = None,
        preserve: bool = False,
    ) -> GraphNode:
        options = self.options(inputs, device, preserve)
        number = _native.graph_add(self.handle, step, options)
        self._operators[number] = step[0]
        return GraphNode(self, number)

    def draws_reals(self, value: Any) -> bool:
        return isinstance(value, Node) and self._operators.get(self.own(value)) in _REAL_DRAWS

    def call(self, name: str, *inputs: Any, **given: Any) -> GraphNode:
        operator = _registry.find(name)
        return self.add_step((name, pack_arguments(operator, given), ()), inputs)

    def as_node(self, value: Any) -> Node:
        if isinstance(value, Node):
            return value
        if holds_nodes(value):
            return self.call("vector", *value)
        import numpy as np

        array = np.asarray(value)
        if array.dtype.kind not in "biuf" or array.size == 0:
            raise TypeError(f"{value!r:.80} is neither a node nor numbers")
        # Python's floats must not turn images into float64, and a lone one does not.
        is_plain = array.ndim and array.dtype.kind == "f" and not hasattr(value, "dtype")
        dtype = "float32" if is_plain else array.dtype.name
        shape = array.shape or None
        return self.call("constant", value=array.ravel().tolist(), dtype=dtype, shape=shape)


def current(name: str) -> Builder:
    if (builder := _building.get()) is None:
        raise TypeError(f"{name} makes a node, so call it in a function that has @pf.pipeline")
    return builder


def holds_nodes(value: object) -> bool:
    return isinstance(value, list | tuple) and any(isinstance(item, Node) for item in value)


def has_rows_with_nodes(value: object) -> bool:
    return isinstance(value, list | tuple) and any(map(holds_nodes, value))


def pack_arguments(
    operator: _registry.Operator, given: dict[str, Any]
) -> tuple[_native.Argument, ...]:
    packed: list[_native.Argument] = []
    for parameter in operator.parameters:
        value = given.get(parameter.name)
        if has_rows_with_nodes(value):
            with contextlib.suppress(TypeError, IndexError):  # packing it then gives the reason
                value = _registry.joined(operator, parameter, value)
        if isinstance(value, Node) or holds_nodes(value):
            builder = _building.get()
            if builder is None:
                raise TypeError(
                    f"{operator.name}: {parameter.name} can come from a node only in a pipeline"
                )
            packed.append((parameter.name, None, b"", 0, 0, builder.own(builder.as_node(value))))
        elif value is not None:
            packed.append(_registry.pack(operator, parameter, value))
    return tuple(packed)


def uses_nodes(step: Step) -> bool:
    return any(len(argument) > 5 for argument in step[1]) or any(map(uses_nodes, step[2]))


def _binary(operation: str, reflected: bool = False) -> Callable[[GraphNode, Any], GraphNode]:
    def method(self: GraphNode, other: Any) -> GraphNode:
        if not isinstance(other, Node | numbers.Real | list | tuple) and not hasattr(
            other, "dtype"
        ):
            return NotImplemented  # type: ignore[no-any-return]
        operands = (other, self) if reflected else (self, other)
        return self._call("arithmetic", *operands, operation=operation)

    return method


def _unary(operation: str) -> Callable[[GraphNode], GraphNode]:
    return lambda self: self._call("arithmetic", self, operation=operation)


class GraphNode(Node):
    """Stands for a batch in a pipeline. Python's operators on it make `ops.arithmetic` nodes."""

    __slots__ = ("_builder", "_id")
    __array_ufunc__ = None  # so that NumPy leaves `array * node` to the node
    __hash__ = object.__hash__

    def __init__(self, builder: Builder, number: int) -> None:
        super().__init__()
        self._builder = builder
        self._id = number

    def _call(self, name: str, *inputs: Any, **given: Any) -> GraphNode:
        return current(name).call(name, *inputs, **given)

    def to(self, device: _device.Device) -> GraphNode:
        """The same samples on a device."""
        builder = current("to")
        options = builder.options([self], device)
        return GraphNode(builder, _native.graph_add_transfer(builder.handle, options))

    def __getitem__(self, index: int | Node) -> GraphNode:
        """Each sample's item, along its first dimension."""
        if not isinstance(index, Node | numbers.Integral):
            raise TypeError(
                f"a node's index is one integer or a node, not {index!r:.80}; for a part of an "
                "image, use ops.crop"
            )
        return self._call("take", self, index=index)

    def __getattr__(self, name: str) -> NoReturn:
        if name in ("cpu", "gpu", "cuda"):
            raise AttributeError(f"a node has no attribute {name!r}; write node.to({name!r})")
        raise AttributeError(
            f"a node has no attribute {name!r}: it stands for batches that are yet to come. Pass "
            "it to pixfeed.ops, such as ops.image_size or ops.python_function"
        )

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "a node is neither true nor false, since each sample has its own value. For `if`, "
            "write ops.where(condition, a, b); for `and`, `or` and `not`, write &, | and ~"
        )

    def _refuse(self, *arguments: object, **options: object) -> NoReturn:
        raise TypeError(
            "a node has no values while the pipeline is defined. Index it, as in node[0], or read "
            "its values in ops.python_function"
        )

    __array__ = __iter__ = __int__ = __float__ = _refuse

    __add__, __radd__ = _binary("add"), _binary("add", True)
    __sub__, __rsub__ = _binary("subtract"), _binary("subtract", True)
    __mul__, __rmul__ = _binary("multiply"), _binary("multiply", True)
    __truediv__, __rtruediv__ = _binary("divide"), _binary("divide", True)
    __floordiv__, __rfloordiv__ = _binary("floor_divide"), _binary("floor_divide", True)
    __mod__, __rmod__ = _binary("remainder"), _binary("remainder", True)
    __pow__, __rpow__ = _binary("power"), _binary("power", True)
    __and__ = __rand__ = _binary("bitwise_and")
    __or__ = __ror__ = _binary("bitwise_or")
    __xor__ = __rxor__ = _binary("bitwise_xor")
    __eq__, __ne__ = _binary("equal"), _binary("not_equal")  # type: ignore[assignment]
    __lt__, __le__ = _binary("less"), _binary("less_equal")
    __gt__, __ge__ = _binary("greater"), _binary("greater_equal")
    __neg__, __abs__, __invert__ = _unary("negative"), _unary("abs"), _unary("invert")
    __floor__, __ceil__, __round__ = _unary("floor"), _unary("ceil"), _unary("round")

    def __repr__(self) -> str:
        return f"Node(n{self._id})"
