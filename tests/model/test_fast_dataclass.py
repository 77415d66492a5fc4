from dataclasses import field, replace

from tfk8s_doctor.model.fast_dataclass import fast_dataclass


@fast_dataclass
class Login:
    user: str
    password: str = field(default="", repr=False)
    tries: int = field(default=0, compare=False)


@fast_dataclass(eq=False)
class Token:
    text: str


def test_it_compares_and_hashes_by_its_fields():
    login = Login("a", "b")
    assert len({login, replace(login, tries=1), replace(login, user="c")}) == 2


def test_without_eq_it_goes_by_identity():
    assert len({Token("a"), Token("a")}) == 2


def test_a_hidden_field_is_not_shown():
    assert repr(Login("a", "hunter2")) == "Login(user='a', tries=0)"


def test_the_first_instance_is_like_any_other():
    @fast_dataclass(slots=True, kw_only=True)
    class Marked:
        mark: bool = False

    @fast_dataclass(slots=True)
    class Text(Marked):
        text: str
        size: int | None = field(default=None, init=False)

    for one in (Text("a", mark=True), Text("a", mark=True)):
        assert (type(one), one.text, one.mark, one.size) == (Text, "a", True, None)
    assert Marked().mark is False
