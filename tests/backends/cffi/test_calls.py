"""What a program sees of a generated package."""

import array
import gc
import inspect
import math
import threading
import time
import weakref

import numpy as np
import pytest


def test_constants_have_the_compilers_values(sh):
    assert (sh.SH_VERSION, sh.SH_NEGATIVE, sh.SH_ALL, sh.SH_FROM_DEFINE) == (3, -7, 2**64 - 1, 42)
    assert (0.5, math.inf, 'sha"pes\n', None) == (sh.SH_HALF, sh.SH_INFINITY, sh.SH_NAME, sh.NULL)


def test_a_macro_within_a_struct_and_a_call_of_a_macro(sh):
    assert (sh.sh_grid.SH_ROWS, sh.SH_ROWS, sh.SH_BAD_VERSION()) == (2, 2, -3)


def test_a_constant_that_calls_a_function_is_worked_out_when_it_is_read(sh):
    sh.sh_counter(10)
    assert (sh.SH_TICKET, sh.SH_TICKET, sh.sh_counter()) == (11, 12, 12)
    sh.SH_ORIGIN.x(5)
    assert sh.SH_ORIGIN.x() == 0


def test_numbers_have_cs_types_where_the_page_has_others(sh):
    assert sh.sh_wide(2**40) == 2**40 + 1
    assert sh.sh_halve(3) == 1.5
    assert sh.sh_is_even(np.int64(4)) is True
    with pytest.raises(OverflowError):
        sh.sh_add(2**31, 0)
    with pytest.raises(TypeError):
        sh.sh_add(1.5, 0)


def test_names_are_the_pages(sh):
    assert sh.subtract(in_=1, from_=5) == 4
    assert sh.sh_stat(sh.sh_stat_()) == 12
    assert list(inspect.signature(sh.sh_grown).parameters) == ["arg0", "arg1"]
    assert sh.sh_add.__doc__ == "`int sh_add(int a, int b)`"
    with pytest.raises(AttributeError, match=r"REPORT\.md"):
        _ = sh.sh_not_exported


def test_macros_and_inline_functions_are_functions(sh):
    point = sh.sh_point().x(2).y(3)
    assert (sh.SH_MAX(2, 7), sh.SH_X_OF(point), sh.sh_plus(1, 2), sh.sh_twice(4)) == (7, 2, 3, 8)
    sh.SH_CLEAR(point)
    assert (point.x(), point.y()) == (0, 0)
    assert (sh.sh_loaded(3), sh.abs(-2)) == (-3, 2)


def test_variables(sh):
    assert (sh.sh_table(2), sh.sh_table().get(1), sh.sh_unit().y()) == (3.5, 2.5, 1)
    with pytest.raises(IndexError, match="sh_table: index 3 is out of range"):
        sh.sh_table(3)
    with pytest.raises(TypeError, match="sh_table takes 1 index"):
        sh.sh_table(0, 1.0)


def test_a_java_enum_is_an_int_enum(sh):
    assert sh.sh_next_color(sh.sh_color.SH_GREEN) is sh.sh_color.SH_BLUE is sh.SH_BLUE
    assert sh.sh_color.SH_GREEN.intern().value == 5
    assert sh.sh_next_color(0) == 1


@pytest.mark.parametrize("make", [list, tuple, np.array, lambda values: array.array("d", values)])
def test_numbers_are_read_from_any_buffer_or_sequence(sh, make):
    assert sh.sh_sum(make([1.0, 2.0, 4.0]), 3) == 7


def test_c_writes_in_place(sh):
    values, quotient, remainder = np.ones((2, 2), np.float32), [0], sh.IntPointer(1)
    sh.sh_scale(values[1], 2, 3)
    sh.sh_divide(7, 2, quotient, remainder)
    assert (values.tolist(), quotient, remainder.get()) == ([[1, 1], [3, 3]], [3], 1)


@pytest.mark.parametrize(
    ("values", "error", "cause"),
    [
        (np.ones(4), TypeError, "expected a buffer of float32, got one of float64"),
        (np.ones(4, ">f4"), TypeError, "expected a buffer of float32"),
        (np.ones(4, np.float32)[::2], ValueError, "not contiguous"),
        (np.frombuffer(bytes(8), np.float32), TypeError, "read-only"),
        ((1.0, 2.0), TypeError, "read-only"),
        (3, TypeError, "expected a buffer of float32 or a pointer, got 3"),
    ],
)
def test_a_buffer_that_does_not_fit_is_refused(sh, values, error, cause):
    sh.sh_scale(np.ones(1, np.float32), 1, 2)  # a dtype that is known takes a shorter way
    with pytest.raises(error, match=f"sh_scale: values: .*{cause}"):
        sh.sh_scale(values, 2, 2)


def test_each_buffer_in_a_list_of_pointers_is_checked(sh):
    rows = np.ones((2, 2))
    sh.sh_fill_rows(list(rows), 2)
    assert rows.tolist() == [[0, 1], [1, 1]]
    for row in (np.ones(2, np.float32), np.frombuffer(bytes(8)), [1.0], "text", sh.IntPointer(2)):
        with pytest.raises(TypeError, match="sh_fill_rows: rows: "):
            sh.sh_fill_rows([row], 1)


def test_names_that_python_would_mangle_and_a_field_that_is_a_macro(sh):
    outer = sh.sh_outer().__inner(sh.__sh_inner().deep(4))
    assert outer.shallow() == outer.__inner().deep() == 4


def test_strings(sh, tmp_path):
    assert sh.sh_length("é") == sh.sh_length(b"ab") == sh.sh_length(sh.BytePointer("ab")) == 2
    assert sh.sh_length(tmp_path) == len(str(tmp_path))
    assert sh.sh_greeting().getString() == sh.greeting() == "héllo"
    assert sh.sh_total_length(["a", b"bc"]) == sh.sh_total_length(sh.PointerPointer("ab", "c")) == 3
    with pytest.raises(ValueError, match="NUL"):
        sh.sh_length("a\0b")
    with pytest.raises(TypeError, match="read-only"):
        sh.sh_greeting().put(0, 1)


def test_a_variadic_function_takes_more_arguments(sh):
    out = bytearray(40)
    length = sh.sh_format(out, len(out), "%d %lld %.1f %s", -1, 2**40, 0.5, "x")
    assert out[:length] == b"-1 1099511627776 0.5 x"


def test_structs_and_unions_pass_by_value(sh):
    middle = sh.sh_middle(sh.sh_point().x(2), sh.sh_point().y(6))
    assert (middle.x(), middle.y()) == (1, 3)
    number = sh.sh_negate(sh.sh_number().f(2))
    assert (number.f(), number.i(), number.bytes(3)) == (-2, -(2**30), 0xC0)
    with pytest.raises(TypeError, match="sh_middle: b: expected a sh_point, got None"):
        sh.sh_middle(middle, None)


def test_bit_fields_and_packed_structs(sh):
    flags = sh.sh_flags().wide(2**40 - 1).ready(1).level(-3).color(sh.SH_BLUE).on(True)
    assert (flags.ready(), sh.sh_level(flags), flags.color(), flags.wide()) == (1, -3, 6, 2**40 - 1)
    assert flags.on() is True
    with pytest.raises(OverflowError, match="8 does not fit in 4 bits"):
        flags.level(8)
    assert (sh.Packed().sizeof(), sh.Packed().offsetof("count")) == (9, 1)


def test_arrays_and_inner_structs(sh):
    grid = sh.sh_grid().cells(1, 2, 1).slots_weight(2, 100).hidden(1000)
    grid.corners(1).y(10)
    assert sh.sh_grid_sum(grid) == 1111
    assert list(grid.cells()) == [0, 0, 0, 0, 0, 1]
    grid.label().putString("name")
    assert (grid.label().getString(), grid.label(0)) == ("name", ord("n"))
    assert grid.u_as_double(5e-324).u_as_int() == 1
    with pytest.raises(IndexError, match="index 3 is out of range for length 3"):
        grid.cells(0, 3)
    with pytest.raises(TypeError, match="read-only"):
        grid.fixed(1)


def test_fields_leave_pointers_members_alone(sh):
    grids = sh.sh_grid(2).position(1)._position(7).lambda_(8).zero_(9)
    assert (grids.position(), grids._position(), grids.lambda_(), grids.zero_()) == (1, 7, 8, 9)
    assert grids.position(0)._position() == 0


def test_a_flexible_array_ends_with_its_allocation(sh):
    run = sh.sh_run(sh.BytePointer(8)).length(2).items(0, 3).items(1, 4)
    assert sh.sh_run_sum(run) == 7
    with pytest.raises(IndexError, match="outside the allocation"):
        run.items(2)


def test_a_field_keeps_what_it_points_to(sh):
    head = sh.sh_node().value(1).next(sh.sh_node().value(2).name("tail"))
    head.children([sh.sh_node().value(9)])
    gc.collect()
    assert (sh.sh_list_sum(head), head.next().name().getString(), head.children(0).value()) == (3, "tail", 9)
    assert head.next().next() is None


def test_a_null_closed_or_foreign_pointer_raises(sh):
    with pytest.raises(RuntimeError, match="sh_kept: context: this sh_context is a null pointer"):
        sh.sh_kept(sh.sh_context())
    with sh.sh_node() as node:
        aliases = (node, sh.sh_node(node))
        assert [sh.sh_list_sum(each) for each in aliases] == [0, 0]
    for each in aliases:
        with pytest.raises(RuntimeError, match="was closed"):
            sh.sh_list_sum(each)
    with pytest.raises(TypeError, match="expected a sh_node, got sh_point"):
        sh.sh_list_sum(sh.sh_point())
    with pytest.raises(IndexError):
        sh.sh_list_sum(sh.sh_node().position(1))


def test_a_handle_is_filled_in_and_keeps_what_c_was_given(sh):
    context, first, second = sh.sh_context(), np.array([5], np.int32), np.array([6], np.int32)
    alive = [weakref.ref(first), weakref.ref(second)]
    sh.sh_open(context, first)
    del first
    assert sh.sh_kept(context) == 5
    sh.sh_use(context, second)
    del second
    assert (sh.sh_kept(context), [each() is not None for each in alive]) == (6, [True, True])
    sh.sh_close(context)
    del context
    gc.collect()
    assert [each() for each in alive] == [None, None]
    assert sh.sh_token_number(sh.sh_make_token(7)) == 7


def test_function_pointers_in_a_struct_go_both_ways(sh):
    ops = sh.sh_ops().apply(lambda x, data: x + sh.IntPointer(data).get()).data(sh.IntPointer([10]))
    gc.collect()
    assert sh.sh_run_ops(ops, 1) == 11
    sh.sh_default_ops(ops)
    assert ops.apply().call(5, None) == ops.apply()(5, None) == 25
    assert isinstance(ops.apply(), sh.sh_ops.Apply_int_Pointer)


def test_a_callback_takes_a_struct_by_value(sh):
    class Norm(sh.sh_measure):
        def call(self, p):
            return math.hypot(p.x(), p.y())

    assert sh.sh_measure_point(Norm(), 3, 4) == 5
    assert sh.sh_measure(lambda p: p.y())(sh.sh_point().y(2)) == 2


def test_c_keeps_a_callback(sh):
    seen = []
    sh.sh_listen(lambda message, color: seen.append((message.getString(), color)))
    gc.collect()
    sh.sh_notify(5)
    assert seen == [("once", sh.SH_GREEN), ("twice", sh.SH_GREEN)]


@pytest.mark.parametrize("notify", [lambda sh: sh.sh_notify(0), lambda sh: sh.sh_notify_from_thread()])
def test_an_exception_in_a_callback_reaches_the_caller(sh, notify, capfd):
    def listener(message, color):
        raise KeyError(message.getString())

    sh.sh_listen(listener)
    with pytest.raises(KeyError, match="once"):
        notify(sh)
    assert (sh.sh_add(1, 1), capfd.readouterr().err) == (2, "")


def test_a_callback_that_returns_the_wrong_type_raises(sh):
    with pytest.raises(TypeError, match="the result of a sh_measure: expected a number, got None"):
        sh.sh_measure_point(lambda p: None, 0, 0)


def test_other_threads_run_during_a_call(sh):
    flags = np.zeros(2, np.int32)

    def answer():
        while not flags[0]:
            time.sleep(0.001)
        flags[1] = 7

    thread = threading.Thread(target=answer, daemon=True)
    thread.start()
    assert sh.sh_wait(flags) == 7
