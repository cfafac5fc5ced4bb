"""Only the origins that `--allow-origin` names may read the server's responses."""

import contextlib

import pytest

from tests.helpers import EXPORT
from tests.server.running import PREDICT, serving
from weam_tf.cli.main import main

OWN = "http://localhost:3000"


def test_a_named_origin_is_allowed_and_no_other():
    def allowed(method, origin, body=None):
        headers = {"Origin": origin}
        if method == "OPTIONS":
            headers["Access-Control-Request-Method"] = "POST"
            headers["Access-Control-Request-Headers"] = "content-type,content-encoding"
        with contextlib.closing(server.connect()) as connection:
            connection.request(method, PREDICT, body, headers)
            response = connection.getresponse()
            return response.status, response.headers["Access-Control-Allow-Origin"]

    with serving(EXPORT, "--allow-origin", "HTTP://localhost:3000/") as server:
        good = b'{"instances": ["cab"]}'
        assert allowed("OPTIONS", OWN) == allowed("POST", OWN, good) == (200, OWN)
        assert allowed("POST", OWN, b"{") == (400, OWN)
        assert allowed("OPTIONS", f"{OWN}1") == (400, None)
        assert allowed("POST", "null", good) == (200, None)


@pytest.mark.parametrize("given", ["*", "null", "localhost:3000", f"{OWN}/app"])
def test_anything_but_an_origin_is_refused(given, capsys):
    assert main(["serve", str(EXPORT), "--allow-origin", given]) == 2
    assert "a scheme, a host" in capsys.readouterr().err
