"""Classifies an image with a pretrained ResNet-18: python examples/resnet.py [IMAGE]"""

import sys

import numpy as np
from huggingface_hub import hf_hub_download
from PIL import Image
from sklearn.datasets import load_sample_image

import penlight as torch
from penlight import nn


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, padding=1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.relu = nn.ReLU(inplace=True)
        self.downsample: nn.Module = nn.Identity()
        if stride > 1:
            self.downsample = nn.Sequential(
                nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)
            )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y = self.bn2(self.conv2(self.relu(self.bn1(self.conv1(x)))))
        y += self.downsample(x)
        return self.relu(y)


def stage(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(Block(inputs, outputs, outputs // inputs), Block(outputs, outputs, 1))


class ResNet18(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, 64, 7, stride=2, padding=3, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        self.relu = nn.ReLU(inplace=True)
        self.maxpool = nn.MaxPool2d(3, stride=2, padding=1)
        self.layer1 = stage(64, 64)
        self.layer2 = stage(64, 128)
        self.layer3 = stage(128, 256)
        self.layer4 = stage(256, 512)
        self.avgpool = nn.AdaptiveAvgPool2d(1)
        self.fc = nn.Linear(512, 1000)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = self.maxpool(self.relu(self.bn1(self.conv1(x))))
        x = self.layer4(self.layer3(self.layer2(self.layer1(x))))
        return self.fc(self.avgpool(x).flatten(1))


def pretrained() -> ResNet18:
    model = ResNet18()
    model.load_state_dict(torch.load(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))
    return model.eval()


def picture(path: str | None = None) -> torch.Tensor:
    """A batch of one image, scaled as ImageNet's were. Without a path it is scikit-learn's sample flower."""
    image = Image.open(path).convert("RGB") if path else Image.fromarray(load_sample_image("flower.jpg"))
    pixels = torch.from_numpy(np.array(image.resize((224, 224)))).float() / 255
    pixels = (pixels - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor([0.229, 0.224, 0.225])
    return pixels.permute(2, 0, 1).unsqueeze(0).contiguous()


@torch.no_grad()
def main(path: str | None = None) -> torch.Tensor:
    logits = pretrained()(picture(path))[0]
    best = logits.softmax(0).topk(5)
    for probability, index in zip(best.values.tolist(), best.indices.tolist(), strict=True):
        print(f"ImageNet class {index:3}: {probability:.1%}")
    return logits


if __name__ == "__main__":
    main(*sys.argv[1:2])
