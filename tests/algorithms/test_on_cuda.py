"""What the libraries do only on CUDA, with the device faked. Each test first shows the fault."""

import subprocess
import sys

import pytest
import transformers
from transformers.integrations import hub_kernels

from perspectivist.algorithms.protocol import Context
from perspectivist.algorithms.text.device import Device
from perspectivist.algorithms.text.finding import find_encoder
from perspectivist.algorithms.text.loading import load_encoder
from perspectivist.algorithms.text.sentences import SentenceEncoder
from tests.servers import ROOT

# PyTorch's own rule for CUDA, set on the CPU, with a Triton that finds no compiler.
WITHOUT_A_COMPILER = """
import sys, numpy as np, torch
from torch._native import registry
from torch._native.ops.bmm_outer_product.triton_impl import _is_outer_product
from types import SimpleNamespace
from perspectivist.algorithms.text.device import Device
from perspectivist.algorithms.text.network import HEADS, Examples

def compile_it(*_):
    raise RuntimeError("Failed to find C compiler.")

registry.register_op_override("triton", "aten", "bmm", "CPU", _is_outer_product, compile_it)
registry._register_all_overrides()
for as_gpu in (False, True):
    device = Device(SimpleNamespace(device="cpu", details={}), as_gpu=as_gpu)
    for name, head in HEADS.items():
        classes = np.ones(2, "f4" if name == "OrdinalHead" else int)
        one = np.zeros(1, int)
        cells = Examples(np.zeros(2, int), np.arange(2), classes).cells(one, one, device)
        try:
            head(2, 8, 3).loss(torch.ones(1, 8, requires_grad=True), cells).backward()
            print("runs")
        except RuntimeError as error:
            print(error)
"""


def test_no_kernel_is_fetched_from_the_hub(tiny, monkeypatch):
    def fetch(*_, **__):
        raise OSError("The Hub cannot be reached.")

    plain, source = transformers.AutoModel.from_pretrained(tiny), find_encoder(tiny, None)
    monkeypatch.setattr(hub_kernels, "_kernels_kernelize", fetch)
    with pytest.raises(OSError, match="Hub"):
        plain.train()
    device = Device(Context(None), as_gpu=True)
    assert load_encoder(source, "first", device).train()([[5, 6]]).shape == (1, 16)
    assert SentenceEncoder(source, "", device)(["cats"], 1).shape == (1, 16)


@pytest.mark.thorough
def test_no_step_on_a_gpu_needs_a_compiler():
    command = sys.executable, "-c", WITHOUT_A_COMPILER
    said = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert said.splitlines() == ["Failed to find C compiler."] * 3 + ["runs"] * 3
