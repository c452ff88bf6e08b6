"""An S3 server on loopback that can be down for a while."""

import contextlib
import logging
import threading
import time
from dataclasses import dataclass

from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

from sortal.storage import StoragePath

SECRET = "hunter2-planted"
_SLOW_DOWN = b"<Error><Code>SlowDown</Code><Message>Please reduce your request rate.</Message></Error>"


@dataclass
class S3:
    port: int = 0
    down_until: float = 0
    outage: tuple = ("", 0)  # a part of the path that begins one, and its seconds
    refused: int = 0

    def uri(self, path):
        options = f"endpoint_override=127.0.0.1:{self.port}&scheme=http&region=us-east-1&allow_bucket_creation=true"
        return f"s3://key:{SECRET}@bucket{self.port}/{path}?{options}"


@contextlib.contextmanager
def local_s3():
    s3, moto = S3(), DomainDispatcherApplication(create_backend_app)

    def application(request, start_response):
        if s3.outage[1] and s3.outage[0] in request["PATH_INFO"]:
            s3.down_until, s3.outage = time.monotonic() + s3.outage[1], ("", 0)
        if time.monotonic() > s3.down_until:
            return moto(request, start_response)
        s3.refused += 1
        request["wsgi.input"].read(int(request.get("CONTENT_LENGTH") or 0))
        start_response("503 Slow Down", [("Content-Length", str(len(_SLOW_DOWN)))])
        return [b"" if request["REQUEST_METHOD"] == "HEAD" else _SLOW_DOWN]

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, application, threaded=True)
    s3.port = server.server_port
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        bucket = StoragePath.at(s3.uri(""))
        bucket.fs.create_dir(bucket.path)
        yield s3
    finally:
        server.shutdown()
