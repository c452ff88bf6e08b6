"""A model hub on loopback, which `huggingface_hub` itself talks to."""

import contextlib
import hashlib
import json
import shutil
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from huggingface_hub import constants

from sortal.models.cache import cache_folder


@dataclass
class Hub:
    """Holds one model. It answers with each status in `faults` before it works again."""

    name: str = field(default_factory=lambda: f"test-{uuid.uuid4().hex}/model")
    commits: dict = field(default_factory=dict)
    faults: list = field(default_factory=list)

    def commit(self, folder):
        revision = hashlib.sha1(str(folder).encode()).hexdigest()
        self.commits[revision] = {file.name: file.read_bytes() for file in folder.iterdir()}
        return revision

    def answer(self, path):
        """Give the status, the headers and the body for a path."""
        if self.faults:
            return self.faults.pop(0), {}, b""
        if self.name not in path:
            return 404, {"X-Error-Code": "RepoNotFound"}, b""
        kind, revision, name = [*path.partition(self.name)[2].strip("/").split("/"), "", ""][:3]
        revision = revision if revision in self.commits else list(self.commits)[-1]
        files = self.commits[revision]
        if kind == "resolve":
            return 200, {"X-Repo-Commit": revision, "ETag": hashlib.sha1(files[name]).hexdigest()}, files[name]
        tree = [
            {"type": "file", "path": name, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
            for name, data in files.items()
        ]
        return 200, {}, json.dumps(tree if kind == "tree" else {"id": self.name, "sha": revision}).encode()


@contextlib.contextmanager
def local_hub():
    hub = Hub()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = hub.answer(urlsplit(self.path).path)
            self.send_response(status)
            for header in {**headers, "Content-Length": str(len(body))}.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, pytest.MonkeyPatch.context() as patch:
        endpoint = f"http://127.0.0.1:{server.server_port}"
        patch.setattr(constants, "ENDPOINT", endpoint)
        patch.setattr(constants, "HF_HUB_OFFLINE", False)
        patch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", endpoint + "/{repo_id}/resolve/{revision}/{filename}")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield hub
        finally:
            server.shutdown()
            shutil.rmtree(Path(constants.HF_HUB_CACHE, f"models--{hub.name.replace('/', '--')}"), ignore_errors=True)
            (cache_folder() / "downloaded" / hub.name).parent.remove()
