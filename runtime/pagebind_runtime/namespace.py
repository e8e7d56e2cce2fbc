"""The names that a generated package offers at its top level, as `torch` does."""

from math import e, inf, nan, pi
from .autograd import enable_grad, inference_mode, is_grad_enabled, no_grad, set_grad_enabled
from .dtypes import bool, device, dtype, float16, float32, float64, get_default_dtype, int8, int16, int32, int64, set_default_dtype, uint8, uint16, uint32, uint64
from .random import Generator, default_generator, get_rng_state, initial_seed, manual_seed, seed, set_rng_state
from .serialization import load, save
from .tensor import Size, Tensor
from .tensor.printing import set_printoptions
from .tensor.types import BoolTensor, ByteTensor, DoubleTensor, FloatTensor, IntTensor, LongTensor, finfo, iinfo, is_tensor, promote_types, result_type
from .tensor.ops.arithmetic import add, addcdiv, addcmul, atan2, clamp, clamp_max, clamp_min, div, floor_divide, fmod, hypot, lerp, logaddexp, masked_fill, maximum, minimum, mul, pow, remainder, sub, xlogy, where
from .tensor.ops.conversion import clone, is_floating_point
from .tensor.ops.creation import arange, as_tensor, empty, empty_like, eye, from_dlpack, from_numpy, full, full_like, linspace, logspace, ones, ones_like, tensor, zeros, zeros_like
from .tensor.ops.gradients import detach
from .tensor.ops.indexing import gather, index_add, index_copy, index_fill, index_put, index_select, masked_scatter, masked_select, nonzero, scatter, scatter_add, take, take_along_dim
from .tensor.ops.joining import chunk, diag, diag_embed, flip, repeat_interleave, roll, tensor_split, tile, trace, tril, triu, unbind, cat, hstack, meshgrid, split, stack, vstack
from .tensor.ops.linear import addmm, baddbmm, bmm, dot, matmul, mm, mv, outer, einsum, tensordot
from .tensor.ops.logic import all, allclose, any, bitwise_and, bitwise_left_shift, bitwise_not, bitwise_or, bitwise_right_shift, bitwise_xor, count_nonzero, eq, equal, ge, gt, isclose, isfinite, isinf, isnan, isneginf, isposinf, le, logical_and, logical_not, logical_or, logical_xor, lt, ne, isin
from .tensor.ops.maths import abs, acos, acosh, asin, asinh, atan, atanh, ceil, cos, cosh, erf, erfc, exp, exp2, expm1, floor, frac, log, log10, log1p, log2, logit, nan_to_num, neg, reciprocal, relu, round, rsqrt, sigmoid, sign, sin, sinh, sqrt, square, tan, tanh, trunc
from .tensor.ops.ordering import amax, amin, argmax, argmin, argsort, bincount, kthvalue, max, median, min, sort, topk, unique, bucketize, searchsorted
from .tensor.ops.reductions import cumprod, cumsum, diff, dist, log_softmax, logsumexp, mean, nanmean, nansum, norm, prod, softmax, std, sum, var, cdist, std_mean, var_mean
from .tensor.ops.sampling import bernoulli, multinomial, normal, rand, rand_like, randint, randint_like, randn, randn_like, randperm
from .tensor.ops.shapes import diagonal, flatten, movedim, narrow, numel, permute, ravel, reshape, select, squeeze, t, transpose, unflatten, unsqueeze, atleast_1d, atleast_2d, broadcast_shapes, broadcast_tensors
from .tensor.ops.shapes import expand as broadcast_to

absolute = abs
arccos = acos
arcsin = asin
arctan = atan
arctan2 = atan2
clip = clamp
divide = div
true_divide = div
multiply = mul
subtract = sub
negative = neg
greater = gt
greater_equal = ge
less = lt
less_equal = le
not_equal = ne
moveaxis = movedim
swapaxes = transpose
argwhere = nonzero
concat = cat
concatenate = cat
half = float16
float = float32
double = float64
short = int16
int = int32
long = int64

__all__ = ['BoolTensor', 'ByteTensor', 'DoubleTensor', 'FloatTensor', 'Generator', 'IntTensor', 'LongTensor', 'Size', 'Tensor', 'abs', 'absolute', 'acos', 'acosh', 'add', 'addcdiv', 'addcmul', 'addmm', 'all', 'allclose', 'amax', 'amin', 'any', 'arange', 'arccos', 'arcsin', 'arctan', 'arctan2', 'argmax', 'argmin', 'argsort', 'argwhere', 'as_tensor', 'asin', 'asinh', 'atan', 'atan2', 'atanh', 'atleast_1d', 'atleast_2d', 'baddbmm', 'bernoulli', 'bincount', 'bitwise_and', 'bitwise_left_shift', 'bitwise_not', 'bitwise_or', 'bitwise_right_shift', 'bitwise_xor', 'bmm', 'bool', 'broadcast_shapes', 'broadcast_tensors', 'broadcast_to', 'bucketize', 'cat', 'cdist', 'ceil', 'chunk', 'clamp', 'clamp_max', 'clamp_min', 'clip', 'clone', 'concat', 'concatenate', 'cos', 'cosh', 'count_nonzero', 'cumprod', 'cumsum', 'default_generator', 'detach', 'device', 'diag', 'diag_embed', 'diagonal', 'diff', 'dist', 'div', 'divide', 'dot', 'double', 'dtype', 'e', 'einsum', 'empty', 'empty_like', 'enable_grad', 'eq', 'equal', 'erf', 'erfc', 'exp', 'exp2', 'expm1', 'eye', 'finfo', 'flatten', 'flip', 'float', 'float16', 'float32', 'float64', 'floor', 'floor_divide', 'fmod', 'frac', 'from_dlpack', 'from_numpy', 'full', 'full_like', 'gather', 'ge', 'get_default_dtype', 'get_rng_state', 'greater', 'greater_equal', 'gt', 'half', 'hstack', 'hypot', 'iinfo', 'index_add', 'index_copy', 'index_fill', 'index_put', 'index_select', 'inf', 'inference_mode', 'initial_seed', 'int', 'int16', 'int32', 'int64', 'int8', 'is_floating_point', 'is_grad_enabled', 'is_tensor', 'isclose', 'isfinite', 'isin', 'isinf', 'isnan', 'isneginf', 'isposinf', 'kthvalue', 'le', 'lerp', 'less', 'less_equal', 'linspace', 'load', 'log', 'log10', 'log1p', 'log2', 'log_softmax', 'logaddexp', 'logical_and', 'logical_not', 'logical_or', 'logical_xor', 'logit', 'logspace', 'logsumexp', 'long', 'lt', 'manual_seed', 'masked_fill', 'masked_scatter', 'masked_select', 'matmul', 'max', 'maximum', 'mean', 'median', 'meshgrid', 'min', 'minimum', 'mm', 'moveaxis', 'movedim', 'mul', 'multinomial', 'multiply', 'mv', 'nan', 'nan_to_num', 'nanmean', 'nansum', 'narrow', 'ne', 'neg', 'negative', 'no_grad', 'nonzero', 'norm', 'normal', 'not_equal', 'numel', 'ones', 'ones_like', 'outer', 'permute', 'pi', 'pow', 'prod', 'promote_types', 'rand', 'rand_like', 'randint', 'randint_like', 'randn', 'randn_like', 'randperm', 'ravel', 'reciprocal', 'relu', 'remainder', 'repeat_interleave', 'reshape', 'result_type', 'roll', 'round', 'rsqrt', 'save', 'scatter', 'scatter_add', 'searchsorted', 'seed', 'select', 'set_default_dtype', 'set_grad_enabled', 'set_printoptions', 'set_rng_state', 'short', 'sigmoid', 'sign', 'sin', 'sinh', 'softmax', 'sort', 'split', 'sqrt', 'square', 'squeeze', 'stack', 'std', 'std_mean', 'sub', 'subtract', 'sum', 'swapaxes', 't', 'take', 'take_along_dim', 'tan', 'tanh', 'tensor', 'tensor_split', 'tensordot', 'tile', 'topk', 'trace', 'transpose', 'tril', 'triu', 'true_divide', 'trunc', 'uint16', 'uint32', 'uint64', 'uint8', 'unbind', 'unflatten', 'unique', 'unsqueeze', 'var', 'var_mean', 'vstack', 'where', 'xlogy', 'zeros', 'zeros_like']
