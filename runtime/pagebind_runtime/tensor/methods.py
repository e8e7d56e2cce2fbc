"""The methods of Tensor, each of which is a function in `ops`."""

from __future__ import annotations

import builtins
from typing import Any

from . import dtypes
from .core import Node, Tensor
from .graph import tracks
from .ops import (
    arithmetic,
    conversion,
    creation,
    gradients,
    indexing,
    inplace,
    joining,
    linear,
    logic,
    maths,
    ordering,
    reductions,
    sampling,
    shapes,
)
from .ops.calling import operator
from .ops.inplace import in_place, reshaping


class Methods:
    @property
    def requires_grad(self: Any) -> builtins.bool:
        return tracks(self)

    @requires_grad.setter
    def requires_grad(self: Any, value: builtins.bool) -> None:
        gradients.requires_grad_(self, value)

    @property
    def grad_fn(self: Any) -> Node | None:
        return gradients.grad_fn(self)

    @property
    def is_leaf(self: Any) -> builtins.bool:
        return gradients.grad_fn(self) is None

    @property
    def T(self: Any) -> Tensor:
        return shapes.reverse_dims(self)

    @property
    def mT(self: Any) -> Tensor:
        return shapes.transpose(self, -2, -1)

    add = arithmetic.add
    addcdiv = arithmetic.addcdiv
    addcmul = arithmetic.addcmul
    atan2 = arithmetic.atan2
    clamp = arithmetic.clamp
    clamp_max = arithmetic.clamp_max
    clamp_min = arithmetic.clamp_min
    div = arithmetic.div
    floor_divide = arithmetic.floor_divide
    fmod = arithmetic.fmod
    hypot = arithmetic.hypot
    lerp = arithmetic.lerp
    logaddexp = arithmetic.logaddexp
    masked_fill = arithmetic.masked_fill
    maximum = arithmetic.maximum
    minimum = arithmetic.minimum
    mul = arithmetic.mul
    pow = arithmetic.pow
    remainder = arithmetic.remainder
    sub = arithmetic.sub
    xlogy = arithmetic.xlogy

    clone = conversion.clone
    contiguous = conversion.contiguous
    cpu = conversion.itself
    cuda = conversion.cuda
    data_ptr = conversion.data_ptr
    element_size = conversion.element_size
    is_complex = conversion.is_complex
    is_floating_point = conversion.is_floating_point
    item = conversion.item
    item_float = conversion.item_float
    numpy = conversion.numpy
    to = conversion.to
    tolist = conversion.tolist
    type_as = conversion.type_as

    new = creation.new
    new_empty = creation.new_empty
    new_full = creation.new_full
    new_ones = creation.new_ones
    new_tensor = creation.new_tensor
    new_zeros = creation.new_zeros

    backward = gradients.backward
    detach = gradients.detach
    detach_ = gradients.detach_
    register_hook = gradients.register_hook
    requires_grad_ = gradients.requires_grad_
    retain_grad = gradients.retain_grad

    gather = indexing.gather
    index_add = indexing.index_add
    index_add_ = indexing.index_add_
    index_copy = indexing.index_copy
    index_copy_ = indexing.index_copy_
    index_fill = indexing.index_fill
    index_fill_ = indexing.index_fill_
    index_put = indexing.index_put
    index_put_ = indexing.index_put_
    index_select = indexing.index_select
    masked_scatter = indexing.masked_scatter
    masked_select = indexing.masked_select
    nonzero = indexing.nonzero
    scatter = indexing.scatter
    scatter_ = indexing.scatter_
    scatter_add = indexing.scatter_add
    scatter_add_ = indexing.scatter_add_
    take = indexing.take
    take_along_dim = indexing.take_along_dim

    add_ = inplace.add_
    copy_ = inplace.copy_
    div_ = inplace.div_
    fill_ = inplace.fill_
    fill_diagonal_ = inplace.fill_diagonal_
    mul_ = inplace.mul_
    sub_ = inplace.sub_
    zero_ = inplace.zero_

    chunk = joining.chunk
    diag = joining.diag
    diag_embed = joining.diag_embed
    flip = joining.flip
    repeat = joining.repeat
    repeat_interleave = joining.repeat_interleave
    roll = joining.roll
    tensor_split = joining.tensor_split
    tile = joining.tile
    trace = joining.trace
    tril = joining.tril
    triu = joining.triu
    unbind = joining.unbind

    addmm = linear.addmm
    baddbmm = linear.baddbmm
    bmm = linear.bmm
    dot = linear.dot
    matmul = linear.matmul
    mm = linear.mm
    mv = linear.mv
    outer = linear.outer

    all = logic.all
    allclose = logic.allclose
    any = logic.any
    bitwise_and = logic.bitwise_and
    bitwise_left_shift = logic.bitwise_left_shift
    bitwise_not = logic.bitwise_not
    bitwise_or = logic.bitwise_or
    bitwise_right_shift = logic.bitwise_right_shift
    bitwise_xor = logic.bitwise_xor
    count_nonzero = logic.count_nonzero
    eq = logic.eq
    equal = logic.equal
    ge = logic.ge
    gt = logic.gt
    isclose = logic.isclose
    isfinite = logic.isfinite
    isinf = logic.isinf
    isnan = logic.isnan
    isneginf = logic.isneginf
    isposinf = logic.isposinf
    le = logic.le
    logical_and = logic.logical_and
    logical_not = logic.logical_not
    logical_or = logic.logical_or
    logical_xor = logic.logical_xor
    lt = logic.lt
    ne = logic.ne

    abs = maths.abs
    acos = maths.acos
    acosh = maths.acosh
    asin = maths.asin
    asinh = maths.asinh
    atan = maths.atan
    atanh = maths.atanh
    ceil = maths.ceil
    cos = maths.cos
    cosh = maths.cosh
    erf = maths.erf
    erfc = maths.erfc
    exp = maths.exp
    exp2 = maths.exp2
    expm1 = maths.expm1
    floor = maths.floor
    frac = maths.frac
    log = maths.log
    log10 = maths.log10
    log1p = maths.log1p
    log2 = maths.log2
    logit = maths.logit
    nan_to_num = maths.nan_to_num
    neg = maths.neg
    reciprocal = maths.reciprocal
    relu = maths.relu
    round = maths.round
    rsqrt = maths.rsqrt
    sigmoid = maths.sigmoid
    sign = maths.sign
    sin = maths.sin
    sinh = maths.sinh
    sqrt = maths.sqrt
    square = maths.square
    tan = maths.tan
    tanh = maths.tanh
    trunc = maths.trunc

    amax = ordering.amax
    amin = ordering.amin
    argmax = ordering.argmax
    argmin = ordering.argmin
    argsort = ordering.argsort
    bincount = ordering.bincount
    kthvalue = ordering.kthvalue
    max = ordering.max
    median = ordering.median
    min = ordering.min
    sort = ordering.sort
    topk = ordering.topk
    unique = ordering.unique

    cumprod = reductions.cumprod
    cumsum = reductions.cumsum
    diff = reductions.diff
    dist = reductions.dist
    log_softmax = reductions.log_softmax
    logsumexp = reductions.logsumexp
    mean = reductions.mean
    nanmean = reductions.nanmean
    nansum = reductions.nansum
    norm = reductions.norm
    prod = reductions.prod
    softmax = reductions.softmax
    std = reductions.std
    sum = reductions.sum
    var = reductions.var

    bernoulli = sampling.bernoulli
    bernoulli_ = sampling.bernoulli_
    exponential_ = sampling.exponential_
    multinomial = sampling.multinomial
    normal_ = sampling.normal_
    random_ = sampling.random_
    uniform_ = sampling.uniform_

    diagonal = shapes.diagonal
    dim = shapes.dim
    expand = shapes.expand
    expand_as = shapes.expand_as
    flatten = shapes.flatten
    is_contiguous = shapes.is_contiguous
    movedim = shapes.movedim
    narrow = shapes.narrow
    numel = shapes.numel
    permute = shapes.permute
    ravel = shapes.ravel
    reshape = shapes.reshape
    reshape_as = shapes.reshape_as
    select = shapes.select
    size = shapes.size
    squeeze = shapes.squeeze
    stride = shapes.stride
    t = shapes.t
    transpose = shapes.transpose
    unflatten = shapes.unflatten
    unfold = shapes.unfold
    unsqueeze = shapes.unsqueeze
    view = shapes.view
    view_as = shapes.view_as

    # Other spellings
    absolute = maths.abs
    arccos = maths.acos
    arcsin = maths.asin
    arctan = maths.atan
    arctan2 = arithmetic.atan2
    clip = arithmetic.clamp
    divide = arithmetic.div
    true_divide = arithmetic.div
    multiply = arithmetic.mul
    subtract = arithmetic.sub
    negative = maths.neg
    greater = logic.gt
    greater_equal = logic.ge
    less = logic.lt
    less_equal = logic.le
    not_equal = logic.ne
    moveaxis = shapes.movedim
    swapaxes = shapes.transpose
    argwhere = indexing.nonzero
    broadcast_to = shapes.expand
    ndimension = shapes.dim
    nelement = shapes.numel
    split = joining.split_method
    type = conversion.cast_type
    where = arithmetic.where_method

    bool = conversion.caster(dtypes.bool)
    byte = conversion.caster(dtypes.uint8)
    char = conversion.caster(dtypes.int8)
    short = conversion.caster(dtypes.int16)
    int = conversion.caster(dtypes.int32)
    long = conversion.caster(dtypes.int64)
    half = conversion.caster(dtypes.float16)
    float = conversion.caster(dtypes.float32)
    double = conversion.caster(dtypes.float64)

    # JavaCPP's spellings
    defined = conversion.defined
    put = conversion.put
    scalar_type = conversion.scalar_type
    sizes = shapes.size
    item_bool = conversion.to_bool
    item_byte = conversion.integer_item(dtypes.uint8)
    item_char = conversion.integer_item(dtypes.int8)
    item_short = conversion.integer_item(dtypes.int16)
    item_int = conversion.integer_item(dtypes.int32)
    item_long = conversion.integer_item(dtypes.int64)
    item_double = conversion.to_float

    abs_ = in_place(maths.abs)
    addcdiv_ = in_place(arithmetic.addcdiv)
    addcmul_ = in_place(arithmetic.addcmul)
    addmm_ = in_place(linear.addmm)
    bitwise_and_ = in_place(logic.bitwise_and)
    bitwise_or_ = in_place(logic.bitwise_or)
    bitwise_xor_ = in_place(logic.bitwise_xor)
    ceil_ = in_place(maths.ceil)
    clamp_ = in_place(arithmetic.clamp)
    clamp_max_ = in_place(arithmetic.clamp_max)
    clamp_min_ = in_place(arithmetic.clamp_min)
    cos_ = in_place(maths.cos)
    cumsum_ = in_place(reductions.cumsum)
    eq_ = in_place(logic.eq)
    erf_ = in_place(maths.erf)
    exp_ = in_place(maths.exp)
    expm1_ = in_place(maths.expm1)
    floor_ = in_place(maths.floor)
    floor_divide_ = in_place(arithmetic.floor_divide)
    fmod_ = in_place(arithmetic.fmod)
    ge_ = in_place(logic.ge)
    gt_ = in_place(logic.gt)
    le_ = in_place(logic.le)
    lerp_ = in_place(arithmetic.lerp)
    log_ = in_place(maths.log)
    log1p_ = in_place(maths.log1p)
    log2_ = in_place(maths.log2)
    logical_and_ = in_place(logic.logical_and)
    logical_not_ = in_place(logic.logical_not)
    logical_or_ = in_place(logic.logical_or)
    lt_ = in_place(logic.lt)
    masked_fill_ = in_place(arithmetic.masked_fill)
    masked_scatter_ = in_place(indexing.masked_scatter)
    nan_to_num_ = in_place(maths.nan_to_num)
    ne_ = in_place(logic.ne)
    neg_ = in_place(maths.neg)
    pow_ = in_place(arithmetic.pow)
    reciprocal_ = in_place(maths.reciprocal)
    relu_ = in_place(maths.relu)
    remainder_ = in_place(arithmetic.remainder)
    round_ = in_place(maths.round)
    rsqrt_ = in_place(maths.rsqrt)
    sigmoid_ = in_place(maths.sigmoid)
    sign_ = in_place(maths.sign)
    sin_ = in_place(maths.sin)
    sqrt_ = in_place(maths.sqrt)
    square_ = in_place(maths.square)
    tanh_ = in_place(maths.tanh)
    tril_ = in_place(joining.tril)
    triu_ = in_place(joining.triu)
    trunc_ = in_place(maths.trunc)
    clip_ = in_place(arithmetic.clamp)
    squeeze_ = reshaping(shapes.squeeze)
    t_ = reshaping(shapes.t)
    transpose_ = reshaping(shapes.transpose)
    unsqueeze_ = reshaping(shapes.unsqueeze)

    __add__ = operator(arithmetic.add)
    __radd__ = operator(arithmetic.add, reflected=True)
    __iadd__ = operator(inplace.add_)
    __sub__ = operator(arithmetic.sub)
    __rsub__ = operator(arithmetic.sub, reflected=True)
    __isub__ = operator(inplace.sub_)
    __mul__ = operator(arithmetic.mul)
    __rmul__ = operator(arithmetic.mul, reflected=True)
    __imul__ = operator(inplace.mul_)
    __truediv__ = operator(arithmetic.div)
    __rtruediv__ = operator(arithmetic.div, reflected=True)
    __itruediv__ = operator(inplace.div_)
    __floordiv__ = operator(arithmetic.floor_divide)
    __rfloordiv__ = operator(arithmetic.floor_divide, reflected=True)
    __ifloordiv__ = in_place(arithmetic.floor_divide)
    __mod__ = operator(arithmetic.remainder)
    __rmod__ = operator(arithmetic.remainder, reflected=True)
    __imod__ = in_place(arithmetic.remainder)
    __pow__ = operator(arithmetic.pow)
    __rpow__ = operator(arithmetic.pow, reflected=True)
    __ipow__ = in_place(arithmetic.pow)
    __matmul__ = operator(linear.matmul)
    __rmatmul__ = operator(linear.matmul, reflected=True)
    __xor__ = operator(logic.bitwise_xor)
    __rxor__ = operator(logic.bitwise_xor, reflected=True)
    __ixor__ = in_place(logic.bitwise_xor)
    __lshift__ = operator(logic.bitwise_left_shift)
    __rlshift__ = operator(logic.bitwise_left_shift, reflected=True)
    __rshift__ = operator(logic.bitwise_right_shift)
    __rrshift__ = operator(logic.bitwise_right_shift, reflected=True)
    __and__ = operator(logic.bitwise_and)
    __rand__ = operator(logic.bitwise_and, reflected=True)
    __iand__ = in_place(logic.bitwise_and)
    __or__ = operator(logic.bitwise_or)
    __ror__ = operator(logic.bitwise_or, reflected=True)
    __ior__ = in_place(logic.bitwise_or)
    __eq__ = operator(logic.eq)  # type: ignore[assignment]
    __ne__ = operator(logic.ne)  # type: ignore[assignment]
    __lt__ = operator(logic.lt)
    __le__ = operator(logic.le)
    __gt__ = operator(logic.gt)
    __ge__ = operator(logic.ge)
    __neg__ = maths.neg
    __pos__ = conversion.itself
    __abs__ = maths.abs
    __invert__ = logic.bitwise_not
    __getitem__ = indexing.getitem
    __setitem__ = indexing.setitem
    __iter__ = indexing.iterate
    __len__ = conversion.length
    __contains__ = conversion.contains
    __bool__ = conversion.to_bool
    __int__ = conversion.to_int
    __float__ = conversion.to_float
    __index__ = conversion.to_index
    __repr__ = conversion.to_text
    __format__ = conversion.formatted
    __array__ = conversion.to_array
    __dlpack__ = conversion.to_dlpack
    __dlpack_device__ = conversion.dlpack_device
