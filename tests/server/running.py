import contextlib
import http.client
import json
import re
import subprocess
from typing import NamedTuple

from tests.helpers import command

PREDICT = "/v1/models/model:predict"


class Server(NamedTuple):
    port: int
    process: subprocess.Popen

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)

    def ask(self, body=None, path=PREDICT, **headers):
        body = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        with contextlib.closing(self.connect()) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            assert not [name for name in response.headers if "access-control" in name.lower()]
            return response.status, json.loads(response.read())


@contextlib.contextmanager
def serving(*arguments):
    arguments = command("serve", *arguments, "--port", 0)
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        try:
            seen = ""
            while not (port := re.search(r"127\.0\.0\.1:(\d+)", seen)):
                assert (line := process.stderr.readline()), seen
                seen += line
            yield Server(int(port[1]), process)
        finally:
            process.kill()
