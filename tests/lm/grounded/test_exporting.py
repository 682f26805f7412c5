import torch

from kgtoolkit.lm.export import export
from kgtoolkit.lm.grounded.exporting import smoothed
from kgtoolkit.lm.runtime import Session


def test_smoothing_keeps_the_function_and_lessens_the_error_of_int8(tmp_path):
    torch.manual_seed(0)
    layer, rows = torch.nn.Linear(64, 64).requires_grad_(False), torch.randn(1, 200, 64)
    rows[..., 0] *= 40
    layer.weight[:, 0] /= 10
    ready = smoothed(layer, [[rows]])
    assert torch.allclose(ready(rows), layer(rows), atol=1e-4)

    def error(network):
        export(network, {"rows": rows}, tmp_path / "layer.onnx")
        return (torch.from_numpy(Session(tmp_path / "layer.onnx")(rows=rows.numpy())[0]) - layer(rows)).abs().mean()

    assert error(ready) < error(layer) / 3
