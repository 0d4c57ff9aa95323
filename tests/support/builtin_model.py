"""Models for llama.cpp to run: the real SmolLM2, a tiny one made on the spot, and a hub to get them from."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

from chatapp.providers.builtin.child.files import obtain
from chatapp.providers.builtin.sources import FALLBACK, default_cache, sources_for
from chatapp.providers.builtin.status import CannotRun
from tests.support.needs import missing


def smollm2():
    """A value for CHATAPP_LOCAL_MODEL. The model is fetched once, and kept in the user's cache folder."""
    # Not where the product looks, which would then never try to fetch its larger default.
    [source] = sources_for(FALLBACK, default_cache().with_name("test-models"))
    try:
        obtain(source, lambda progress: None)
    except CannotRun as error:
        missing(f"{source.name} is not available. {error}")
    return source.path


def write_tiny_model(folder, says="a", **config):
    """A model of a few kilobytes in SmolLM2's format, which llama.cpp runs. It only repeats one token."""
    # Byte-level vocabularies spell each byte as a printable character.
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    special = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
    tokens = [*special, *map(chr, [*printable, *range(256, 256 + 256 - len(printable))]), "zz"]
    width = 64
    # The layer adds nothing, so the token with the longest embedding always wins.
    embeddings = np.ones((len(tokens), width), "<f4")
    embeddings[tokens.index(says)] = 2
    matrices = ["self_attn.q", "self_attn.k", "self_attn.v", "self_attn.o", "mlp.gate", "mlp.up", "mlp.down"]
    norms = ["norm", "layers.0.input_layernorm", "layers.0.post_attention_layernorm"]
    tensors = {
        "embed_tokens": embeddings,
        **{name: np.ones(width, "<f4") for name in norms},
        **{f"layers.0.{name}_proj": np.zeros((width, width), "<f4") for name in matrices},
    }
    entries, data = {}, b""
    for name, values in tensors.items():
        offsets = [len(data), len(data) + values.nbytes]
        entries[f"model.{name}.weight"] = {"dtype": "F32", "shape": values.shape, "data_offsets": offsets}
        data += values.tobytes()
    header = json.dumps(entries).encode()
    tokenizer = {
        "pre_tokenizer": {"pretokenizers": [{"type": "Digits"}, {"type": "ByteLevel"}]},
        "added_tokens": [{"content": token, "special": True} for token in special],
        "model": {"vocab": {token: index for index, token in enumerate(tokens)}, "merges": [["z", "z"]]},
    }
    config = {
        "model_type": "llama",
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
        "num_key_value_heads": 1,
        "hidden_size": width,
        "intermediate_size": width,
        "max_position_embeddings": 2048,
        "rms_norm_eps": 1e-5,
        "rope_theta": 10_000,
        "bos_token_id": 1,
        "eos_token_id": 2,
        **config,
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "model.safetensors").write_bytes(len(header).to_bytes(8, "little") + header + data)
    return folder


class FakeHub(ThreadingHTTPServer):
    """As much of the Hugging Face hub as a download needs. Point HF_ENDPOINT at `url`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _HubHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos = {}
        self.requests = []
        self.silent = False
        self.corrupts = False
        self.honours_ranges = True
        self.bytes_per_response = None
        self.stalls = False  # After `bytes_per_response`, stall instead of hanging up.
        self._closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def publish(self, repo, folder):
        self.repos[repo] = {path.name: path.read_bytes() for path in folder.iterdir()}

    def downloads(self, file):
        """The headers of each request for a file's content."""
        return [headers for method, path, headers in self.requests if method == "GET" and path.endswith(file)]

    def hang(self):
        self._closing.wait()

    def close(self):
        self._closing.set()
        self.shutdown()
        self.server_close()


class _HubHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        hub.requests.append((self.command, self.path, self.headers))
        repo, _, file = self.path.removeprefix("/api/models")[1:].partition("/resolve/main/")
        files = hub.repos.get(repo, {})
        if hub.silent:
            hub.hang()
        elif file in files:
            self._send_file(files[file])
        elif files and not file:
            listing = {"id": repo, "siblings": [{"rfilename": name} for name in files]}
            self._send(200, json.dumps(listing).encode())
        else:
            self._send(404, b"")

    do_HEAD = do_GET

    def _send_file(self, content):
        hub = self.server
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if hub.honours_ranges else 0
        body = (content[::-1] if hub.corrupts else content)[start:]
        tag = hashlib.sha256(content).hexdigest()
        self._send(206 if start else 200, body, hub.bytes_per_response, ETag=tag)
        if hub.stalls and self.command == "GET":
            hub.hang()

    def _send(self, status, body, limit=None, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[:limit])

    def log_message(self, *args):
        pass
