import threading

import numpy as np
import pytest

import penlight as pl


def test_a_scope_frees_what_was_allocated_in_it():
    before, module = pl.LongPointer(2), pl.SELUImpl()
    with pl.PointerScope() as scope:
        made = [
            pl.LongPointer(2),
            pl.SELUOptions(),
            pl.LongVector([1]),
            pl.SELUImpl(),
            pl.DoubleOptional(1.0),
        ]
        aliases = [pl.BytePointer(before), before.getPointer(1), pl.SELUImpl(module), pl.Pointer(module)]
        assert pl.PointerScope.getInnerScope() is scope
        assert [each.referenceCount() for each in made] == [1] * 5
    assert all(each.isNull() for each in made)
    assert not any(each.isNull() for each in [before, module, *aliases])
    assert pl.PointerScope.getInnerScope() is None


def test_a_retained_pointer_outlives_the_scope():
    with pytest.raises(KeyError), pl.PointerScope():
        kept, lost = pl.LongPointer([7]).retainReference(), pl.LongPointer([8])
        raise KeyError
    assert (kept.get(), lost.isNull()) == (7, True)
    assert kept.releaseReference()
    assert kept.isNull()


def test_the_innermost_scope_that_takes_the_class_gets_it():
    with pl.PointerScope():
        with pl.PointerScope(pl.LongPointer) as inner:
            longs, doubles = pl.LongPointer(1), pl.DoublePointer(1)
            with pytest.raises(ValueError, match="takes LongPointer"):
                inner.attach(doubles)
        assert (longs.isNull(), doubles.isNull()) == (True, False)
    assert doubles.isNull()


def test_extend_detach_and_deallocate():
    with pl.PointerScope() as scope:
        first, second = pl.LongPointer(1), pl.LongPointer(1).retainReference()
        scope.extend()
    assert not first.isNull()
    scope.detach(first)
    assert first.isNull()
    scope.deallocate()
    assert second.isNull()


def test_a_scope_is_its_thread_s():
    made = []
    with pl.PointerScope():
        thread = threading.Thread(target=lambda: made.append(pl.LongPointer(1)))
        thread.start()
        thread.join()
    assert not made[0].isNull()


def test_a_child_lives_on_in_a_parent_from_outside():
    parent = pl.SequentialImpl()
    with pl.PointerScope():
        parent.push_back(pl.ReLUImpl())
    assert parent.forward(np.array([-1.0, 2.0])).tolist() == [0.0, 2.0]
