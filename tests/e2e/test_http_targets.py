"""Request targets in absolute form."""

import pytest

from harness.wire import ask, head


@pytest.mark.parametrize(
    ("absolute", "plain"),
    [
        ("http://test/v1/layers", "/v1/layers"),
        ("HTTPS://[::1]:8600/v1/layers?no=such", "/v1/layers?no=such"),
        ("http://test/v1/layerz", "/v1/layerz"),
        ("http://test", "/"),
        ("http://test?a=/b", "/?a=/b"),
    ],
)
def test_an_absolute_target_is_answered_as_its_path(daemon, absolute, plain):
    assert ask(daemon, head(f"GET {absolute}")) == ask(daemon, head(f"GET {plain}"))


def test_its_authority_stands_for_the_host_header(daemon):
    assert ask(daemon, head("GET http://other.example/v1/maps", host="localhost"))[0] == 403
    assert ask(daemon, head("GET http://localhost/v1/maps", host="other.example"))[0] == 200
    assert ask(daemon, head("GET http://localhost/v1/maps", "Origin: http://test", host="test"))[0] == 403


@pytest.mark.parametrize("authority", ["", ":80", "user@test", "a" * 400], ids=range(4))
def test_it_needs_a_host_and_no_user(daemon, authority):
    assert ask(daemon, head(f"GET http://{authority}/v1/maps"))[0] == 400
