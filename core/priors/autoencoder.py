"""A distance field to a grid of latents, one for each block of 4³ cells, and back."""

import torch
from torch import Tensor, nn

from ..geometry.field import BLOCK, TRUNCATION
from .layers import Block, convolve, from_blocks, to_blocks


class Autoencoder(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self, channels: int, width: int, encoder_blocks: int, decoder_blocks: int) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            nn.Linear(BLOCK**3, width), *(Block(width) for _ in range(encoder_blocks)), nn.Linear(width, channels)
        )
        self.entry = nn.Conv3d(channels, width, 3, padding=1)
        self.decoder = nn.Sequential(*(Block(width) for _ in range(decoder_blocks)), nn.Linear(width, BLOCK**3))
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("deviation", torch.ones(channels))

    def encode(self, field: Tensor) -> Tensor:
        """(B, X, Y, Z) -> (B, X / 4, Y / 4, Z / 4, channels), standardized over the training set."""
        latent = self.encoder(to_blocks((field - TRUNCATION)[..., None] / TRUNCATION, BLOCK)).float()
        if not self.training:
            return (latent - self.mean) / self.deviation
        deviation, mean = torch.std_mean(latent, dim=(0, 1, 2, 3))
        self.mean.lerp_(mean.detach(), 0.02)
        self.deviation.lerp_(deviation.detach(), 0.02)
        return (latent - mean) / deviation

    def decode(self, latent: Tensor) -> Tensor:
        return from_blocks(self.decoder(convolve(self.entry, latent)), BLOCK)[..., 0].float() + TRUNCATION
