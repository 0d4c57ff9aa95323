"""A sentence encoder in ONNX. Only the child process imports it."""

from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from chatapp.providers.builtin.child.cores import usable_cores

TOKENS = 256


class Encoder:
    def __init__(self, weights: Path, tokenizer: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        # The file has its own ideas of both.
        self._tokenizer.enable_truncation(TOKENS)
        self._tokenizer.no_padding()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = max(1, usable_cores() // 2)  # The rest are for answers.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(str(weights), options, ["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        outputs = [output.name for output in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

    def encode(self, text: str) -> list[float]:
        """One at a time: in a quantised model, the texts of a batch change each other's vectors."""
        tokens = self._tokenizer.encode(text)
        known = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        feed = {name: np.array([known[name]], dtype=np.int64) for name in self._inputs}
        output = self._session.run([self._output], feed)[0][0]
        vector: list[float] = (output.mean(axis=0) if output.ndim == 2 else output).tolist()
        return vector
