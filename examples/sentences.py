"""Embeds sentences with all-MiniLM-L6-v2, and compares them: python examples/sentences.py [SENTENCE...]"""

import sys

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import penlight as torch
import penlight.nn.functional as F
from penlight import nn

REPOSITORY = "sentence-transformers/all-MiniLM-L6-v2"
WIDTH, HEADS, LAYERS, POSITIONS = 384, 12, 6, 512
SENTENCES = ["A dog runs across the field.", "A puppy is sprinting over the grass.", "Interest rates rose."]


class Residual(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.dense = nn.Linear(inputs, WIDTH)
        self.LayerNorm = nn.LayerNorm(WIDTH, eps=1e-12)

    def forward(self, branch: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
        return self.LayerNorm(self.dense(branch) + x)


class Layer(nn.Module):
    """The attributes are named as the checkpoint's keys are."""

    def __init__(self) -> None:
        super().__init__()
        projections = nn.ModuleDict({name: nn.Linear(WIDTH, WIDTH) for name in ("query", "key", "value")})
        self.attention = nn.ModuleDict({"self": projections, "output": Residual(WIDTH)})
        self.intermediate = nn.ModuleDict({"dense": nn.Linear(WIDTH, 4 * WIDTH)})
        self.output = Residual(4 * WIDTH)

    def forward(self, x: torch.Tensor, visible: torch.Tensor) -> torch.Tensor:
        batch, length, _ = x.shape
        query, key, value = (
            project(x).view(batch, length, HEADS, -1).transpose(1, 2)
            for project in self.attention["self"].values()
        )
        attended = F.scaled_dot_product_attention(query, key, value, attn_mask=visible)
        x = self.attention["output"](attended.transpose(1, 2).reshape(x.shape), x)
        return self.output(F.gelu(self.intermediate["dense"](x)), x)


class Embeddings(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.word_embeddings = nn.Embedding(30522, WIDTH)
        self.position_embeddings = nn.Embedding(POSITIONS, WIDTH)
        self.token_type_embeddings = nn.Embedding(2, WIDTH)
        self.LayerNorm = nn.LayerNorm(WIDTH, eps=1e-12)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        places = self.position_embeddings(torch.arange(tokens.size(1))) + self.token_type_embeddings.weight[0]
        return self.LayerNorm(self.word_embeddings(tokens) + places)


class MiniLM(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embeddings = Embeddings()
        self.encoder = nn.ModuleDict({"layer": nn.ModuleList(Layer() for _ in range(LAYERS))})

    def forward(self, tokens: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
        x = self.embeddings(tokens)
        for layer in self.encoder["layer"]:
            x = layer(x, present[:, None, None, :])
        return F.normalize((x * present.unsqueeze(-1)).sum(1) / present.sum(1, keepdim=True))


def pretrained() -> MiniLM:
    state = torch.load(hf_hub_download(REPOSITORY, "model.safetensors"))
    unused = ("pooler.", "embeddings.position_ids")
    model = MiniLM()
    model.load_state_dict({key: value for key, value in state.items() if not key.startswith(unused)})
    return model.eval()


def tokenize(sentences: list[str]) -> tuple[torch.Tensor, torch.Tensor]:
    """The tokens, padded to the longest sentence, and which of them are not padding."""
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json")).compile()
    # This model's tokenizer cuts or pads every sentence to 128 tokens, and its padding token is 0.
    tokens = torch.tensor([tokenizer.encode(sentence).ids for sentence in sentences])
    tokens = tokens[:, : int((tokens != 0).sum(1).max())]
    return tokens, tokens != 0


@torch.no_grad()
def main(sentences: list[str] = SENTENCES) -> torch.Tensor:
    vectors = pretrained()(*tokenize(sentences))
    for sentence, similarity in zip(sentences, (vectors @ vectors[0]).tolist(), strict=True):
        print(f"{similarity:6.3f}  {sentence}")
    return vectors


if __name__ == "__main__":
    main(sys.argv[1:] or SENTENCES)
