from dataclasses import field, fields, replace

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


def test_a_class_can_be_used_before_it_has_an_instance():
    @fast_dataclass
    class Named:
        name: str = "a"

    @fast_dataclass(frozen=False)
    class Listed(Named):
        items: list = field(default_factory=list)

        def __post_init__(self):
            self.items.append(self.name)

    assert [one.name for one in fields(Listed)] == ["name", "items"]
    assert (Listed().items, Listed("b").items, Named().name) == (["a"], ["b"], "a")


def test_an_instance_from_a_worker_may_be_the_first():
    @fast_dataclass
    class Sent:
        text: str

    one, other = object.__new__(Sent), object.__new__(Sent)  # as pickle makes them
    one.text = other.text = "a"
    assert len({one, other, replace(one, text="b")}) == 2
