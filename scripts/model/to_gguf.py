"""Packs a download of SmolLM3 into one GGUF file, which Ollama's own converter cannot do.

usage: to_gguf.py FOLDER FILE
"""

import json
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

import gguf
import numpy as np

ARCHITECTURE = gguf.MODEL_ARCH.SMOLLM3


def describe_model(writer: gguf.GGUFWriter, config: dict) -> None:
    settings = {
        "num_hidden_layers": writer.add_block_count,
        "max_position_embeddings": writer.add_context_length,
        "hidden_size": writer.add_embedding_length,
        "intermediate_size": writer.add_feed_forward_length,
        "num_attention_heads": writer.add_head_count,
        "num_key_value_heads": writer.add_head_count_kv,
        "rope_theta": writer.add_rope_freq_base,
        "rms_norm_eps": writer.add_layer_norm_rms_eps,
        "vocab_size": writer.add_vocab_size,
        "bos_token_id": writer.add_bos_token_id,
        "eos_token_id": writer.add_eos_token_id,
    }
    for key, add in settings.items():
        add(config[key])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_BF16)


def describe_tokens(writer: gguf.GGUFWriter, tokenizer: dict, count: int) -> None:
    texts = [""] * count
    kinds = [gguf.TokenType.NORMAL] * count
    for text, number in tokenizer["model"]["vocab"].items():
        texts[number] = text
    for token in tokenizer["added_tokens"]:
        texts[token["id"]] = token["content"]
        kinds[token["id"]] = gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("llama-bpe")
    writer.add_add_bos_token(False)
    writer.add_token_list(texts)
    writer.add_token_types(kinds)
    writer.add_token_merges([" ".join(pair) if isinstance(pair, list) else pair for pair in tokenizer["model"]["merges"]])


def tensors_in(file: Path) -> Iterator[tuple[str, np.ndarray]]:
    """Yields each tensor as the bits of its 16-bit floats, which numpy has no type for."""
    with file.open("rb") as stream:
        (size,) = struct.unpack("<Q", stream.read(8))
        header = json.loads(stream.read(size))
    for name, place in header.items():
        if name != "__metadata__":
            yield name, np.memmap(file, np.uint16, "r", offset=8 + size + place["data_offsets"][0], shape=tuple(place["shape"]))


def with_rows_paired(bits: np.ndarray, heads: int) -> np.ndarray:
    """The checkpoint turns row i of a head with row i + half. The server expects those two side by side."""
    halves = np.arange(len(bits)).reshape(heads, 2, -1)
    return bits[halves.transpose(0, 2, 1).ravel()]


def add_weights(writer: gguf.GGUFWriter, folder: Path, config: dict) -> None:
    names = gguf.get_tensor_name_map(ARCHITECTURE, config["num_hidden_layers"])
    turned = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for file in sorted(folder.glob("*.safetensors")):
        for name, bits in tensors_in(file):
            heads = turned.get(name.split(".")[-2])
            rows = with_rows_paired(bits, heads) if heads else bits
            own_name = names.get_name(name, try_suffixes=[".weight"])
            if rows.ndim == 1:  # these must be 32 bits wide
                writer.add_tensor(own_name, np.left_shift(rows, 16, dtype=np.uint32).view(np.float32))
            else:
                writer.add_tensor(own_name, rows.view(np.uint8), raw_dtype=gguf.GGMLQuantizationType.BF16)


def main(folder: Path, file: Path) -> None:
    config = json.loads((folder / "config.json").read_text())
    writer = gguf.GGUFWriter(file, gguf.MODEL_ARCH_NAMES[ARCHITECTURE])
    describe_model(writer, config)
    describe_tokens(writer, json.loads((folder / "tokenizer.json").read_text()), config["vocab_size"])
    add_weights(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
