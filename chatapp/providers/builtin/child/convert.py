"""Turns a SmolLM2 model from safetensors into a GGUF file with 8-bit weights."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from chatapp.providers.builtin.profiles import SMOLLM2_TEMPLATE
from chatapp.providers.builtin.sources import WEIGHTS
from chatapp.providers.builtin.status import CannotRun

CONFIG = "config.json"
TOKENIZER = "tokenizer.json"
HEADER_BYTES = 16 * 2**20

_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}


@dataclass(frozen=True)
class Description:
    config: dict[str, Any]
    tokenizer: dict[str, Any]


def read_description(folder: Path) -> Description:
    """Refuse other families, which would convert without complaint and then write nonsense."""
    with _reading(folder):
        config, tokenizer = (json.loads((folder / name).read_bytes()) for name in (CONFIG, TOKENIZER))
        splitters = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", ())
        if (
            config.get("model_type") != "llama"
            or config.get("rope_scaling")
            or [splitter["type"] for splitter in splitters] != ["Digits", "ByteLevel"]
            or "<|im_start|>" not in tokenizer["model"]["vocab"]
        ):
            raise CannotRun("Only SmolLM2 models can be converted. Choose a GGUF version of this one.")
    return Description(config, tokenizer)


def convert(folder: Path, target: Path) -> None:
    description = read_description(folder)
    with _reading(folder), closing(gguf.GGUFWriter(target, "llama")) as writer:
        _add_architecture(writer, description.config)
        _add_tokenizer(writer, description)
        _add_weights(writer, description.config, folder / WEIGHTS)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, AttributeError, LookupError, TypeError, ValueError, gguf.QuantError) as error:
        cause = f"{type(error).__name__}: {error}"[:300]
        raise CannotRun(f"The model in {folder} is incomplete or damaged ({cause}).") from error


def _add_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(float(config["rope_theta"]))
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _add_tokenizer(writer: gguf.GGUFWriter, description: Description) -> None:
    vocabulary, merges = (description.tokenizer["model"][key] for key in ("vocab", "merges"))
    special = {token["content"] for token in description.tokenizer["added_tokens"] if token["special"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType["CONTROL" if token in special else "NORMAL"] for token in tokens])
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(description.config["bos_token_id"])
    writer.add_eos_token_id(description.config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(SMOLLM2_TEMPLATE.read_text("utf-8"))


def _add_weights(writer: gguf.GGUFWriter, config: dict[str, Any], path: Path) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, values in _tensors(path):
        if not (gguf_name := names.get_name(name, try_suffixes=(".weight",))):
            raise ValueError(f"unknown tensor {name}")
        if heads := rotated.get(name.split(".")[-2]):
            # Transformers keeps each head's rotary pairs in two halves; llama.cpp wants them side by side.
            values = values.reshape(heads, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
        kind = gguf.GGMLQuantizationType["F32" if values.ndim == 1 else "Q8_0"]
        writer.add_tensor(gguf_name, gguf.quantize(values, kind), raw_dtype=kind)


def _tensors(path: Path) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """Read safetensors by hand, since its library cannot give bfloat16 to NumPy."""
    data = np.memmap(path, np.uint8, "r")
    header_bytes = int.from_bytes(data[:8].tobytes(), "little")
    if header_bytes > HEADER_BYTES:
        raise ValueError(f"the header of {path.name} is over {HEADER_BYTES:,} bytes")
    header = json.loads(data[8 : 8 + header_bytes].tobytes())
    header.pop("__metadata__", None)
    for name, entry in header.items():
        start, end = (8 + header_bytes + offset for offset in entry["data_offsets"])
        values = np.asarray(data[start:end]).view(_STORED_AS[entry["dtype"]]).reshape(entry["shape"])
        if entry["dtype"] == "BF16":  # The upper half of a float32.
            values = (values.astype(np.uint32) << 16).view(np.float32)
        yield name, values.astype(np.float32, copy=False)
