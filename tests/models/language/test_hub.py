"""A first download, from a stand-in for the hub on loopback."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tiny_models import tiny_pair

COMMIT = "1" * 40
TWICE = """
import sys, urllib.request
from cuebank.models.language import hub
for use in ("first", "second"):
    urllib.request.urlopen(f"{sys.argv[1]}/api/{use}")
    info = hub.describe_model("lab/tiny")
    hub.Tokenizer(info), hub.Network(info)
"""


class Hub(SimpleHTTPRequestHandler):
    def send_head(self):
        self.server.requests.append(path := self.path.partition("?")[0])
        if "/resolve/" in path:
            self.path = f"/{Path(path).name}"
            return super().send_head()
        sizes = {file.name: file.stat().st_size for file in Path(self.directory).iterdir()}
        sizes["pytorch_model.bin"] = 10**9
        tree = [{"type": "file", "path": n, "oid": n, "size": size} for n, size in sizes.items()]
        reply = tree if "/tree/" in path else {"id": "lab/tiny", "sha": COMMIT}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())
        return None

    def end_headers(self):
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha1(self.path.encode()).hexdigest())
        super().end_headers()

    def log_message(self, *_):
        pass


def test_a_first_download_is_announced_and_no_request_follows(tmp_path, tmp_path_factory):
    model = tiny_pair(tmp_path_factory)[0]
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Hub, directory=model)) as server:
        server.requests, address = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        # In a new process, as the hub's client fixes its address when it is imported.
        environment = {
            name: value for name, value in os.environ.items() if not name.startswith("HF_")
        }
        environment |= {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path), "no_proxy": "127.0.0.1"}
        command = [sys.executable, "-c", TWICE, address]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        server.shutdown()
    assert done.returncode == 0, done.stderr

    fetched = list(tmp_path.glob(f"hub/*/snapshots/{COMMIT}/*"))
    megabytes = sum(file.stat().st_size for file in fetched) / 1e6
    notice = f"Downloading the language model lab/tiny ({megabytes:.1f} MB) to {tmp_path / 'hub'}."
    assert done.stderr.startswith(notice)
    assert done.stderr.count("Downloading the language model") == 1
    assert "model.safetensors" in [file.name for file in fetched]
    assert not any(path.endswith(".bin") for path in server.requests)
    assert server.requests[-1] == "/api/second"
