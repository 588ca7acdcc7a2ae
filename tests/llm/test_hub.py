import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from huggingface_hub import constants

from apps.llm.generation import ModelError
from apps.llm.hub import FILES, fetch_model
from apps.llm.local import LocalModel

COMMIT = "a" * 40
SIZES = {"model.safetensors": 30_000_000, "pytorch_model.bin": 10, "modeling.py": 10}


class Hub(BaseHTTPRequestHandler):
    """As much of the Hugging Face protocol as a download uses, serving one model slowly."""

    def do_HEAD(self):
        name = self.path.rpartition("/")[2]
        self.start(200, SIZES[name], {"ETag": "b" * 40, "X-Repo-Commit": COMMIT})

    def do_GET(self):
        if "/lab/model/" not in self.path:
            self.start(404, 0, {"X-Error-Code": "RepoNotFound"})
        elif "/resolve/" in self.path:
            self.do_HEAD()
            for _ in range(3):
                self.wfile.write(bytes(10_000_000))
                time.sleep(0.7)
        else:
            tree = [{"type": "file", "path": name, "size": size, "oid": name} for name, size in SIZES.items()]
            body = json.dumps(tree if "/tree/" in self.path else {"id": "lab/model", "sha": COMMIT}).encode()
            self.start(200, len(body), {})
            self.wfile.write(body)

    def start(self, status, length, headers):
        self.send_response(status)
        for name, value in {"Content-Length": length, **headers}.items():
            self.send_header(name, value)
        self.end_headers()


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setitem(FILES, "endpoint", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield server
        server.shutdown()


def test_a_download_reports_bytes_takes_only_safe_files_and_is_cached(hub):
    seen = []
    folder = fetch_model("lab/model", lambda *progress: seen.append(progress))
    assert [file.name for file in folder.iterdir()] == ["model.safetensors"]
    assert any(0 < done < total == 30_000_000 for done, total in seen)
    assert fetch_model("lab/model", lambda *progress: pytest.fail("It was downloaded again")) == folder


def test_failures_name_their_cause(hub, tmp_path):
    with pytest.raises(ModelError, match="has no public model of that name"):
        fetch_model("lab/other", lambda *progress: None)
    with pytest.raises(ModelError, match="no model folder at"):
        fetch_model(str(tmp_path / "missing"), lambda *progress: None)
    with pytest.raises(ModelError, match="could not be loaded"):
        LocalModel(tmp_path)
