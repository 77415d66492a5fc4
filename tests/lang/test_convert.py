"""What conversion does to the things that Terraform cannot show; console.json has the rest."""

import pytest

from tfk8s_doctor.lang.convert import convert, make_list, make_set
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.types import DYNAMIC, NUMBER, STRING, list_of, map_of, object_of
from tfk8s_doctor.lang.values import Map, Number, Opaque, Seq, String, Unknown
from tfk8s_doctor.model.span import LineMap, Span

SPAN = Span("main.tf", 3)
HIDDEN = Opaque("hidden", ())


def test_places_and_sensitivity_stay():
    text = String("a", LineMap("a.yaml"))
    value = Map({"n": Number(1, span=SPAN, sensitive=True), "t": text}, span=SPAN)
    result = convert(value, map_of(STRING))
    assert (result.span, result.sensitive) == (SPAN, False)
    assert (result.entries["n"].span, result.entries["n"].sensitive) == (SPAN, True)
    assert result.entries["t"].lines == text.lines


def test_opaque_takes_any_type_and_stays_itself():
    opaque = Opaque("hidden", (), list_of(STRING), member={"a": Number(1)}.get)
    result = convert(opaque, object_of({"a": NUMBER}, optional=["a"]))
    assert (result, result.type) == (opaque, object_of({"a": NUMBER}))
    assert result.member("a") == Number(1)


def test_unknown_takes_a_type_that_fits():
    result = convert(Unknown((), presumed=True), list_of(STRING))
    assert (result.type, result.presumed) == (list_of(STRING), True)
    with pytest.raises(EvalError):
        convert(Unknown((), STRING), list_of(STRING))


def test_an_untyped_opaque_item_leaves_the_element_type_open():
    assert make_list([Number(1), HIDDEN]).element == DYNAMIC
    assert make_list([String("a"), HIDDEN]).element == STRING
    assert make_list([Map({"a": HIDDEN}), Seq(())]).element == DYNAMIC


def test_sets_merge_equal_opaque_items_but_no_unknown_ones():
    unknown = Unknown((), STRING)
    assert len(make_set([HIDDEN, HIDDEN, unknown, unknown]).items) == 3


def test_a_number_too_large_for_us_is_opaque():
    assert isinstance(convert(String("1e999999"), NUMBER), Opaque)
