"""A convolution of Fourier coefficients."""

from torch import Tensor, nn

from derainbench.ops.precision import without_autocast


class SpectrumConv(nn.Conv2d):
    """Works in the spectrum's precision, whatever the model's. Half precision would overflow the amplitude."""

    def forward(self, values: Tensor) -> Tensor:
        assert self.bias is not None
        with without_autocast(values.device):
            return self._conv_forward(values, self.weight.to(values.dtype), self.bias.to(values.dtype))
