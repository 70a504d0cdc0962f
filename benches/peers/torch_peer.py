"""Time the benchmark cases on PyTorch and print each result as a JSON line."""

import argparse
import copy
import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

import torch
from timing import LATENCY_SAMPLES, median_time

IMAGES = (32, 128, 56, 56)


@dataclass(frozen=True)
class Case:
    """An operation on prepared inputs, and the answer that float64 gives."""

    run: Callable[[], torch.Tensor]
    expected: torch.Tensor
    tolerance: float = 1e-4
    waits_each_run: bool = False


@dataclass(frozen=True)
class Bench:
    """Prepares and times cases on one device."""

    device: str
    small: bool

    def size(self, length: int) -> int:
        return max(1, length // 16) if self.small else length

    def normal(self, *shape: int) -> torch.Tensor:
        return torch.randn([self.size(length) for length in shape], device=self.device)

    def uniform(self, *shape: int) -> torch.Tensor:
        return torch.rand([self.size(length) for length in shape], device=self.device)

    @property
    def exact_device(self) -> str:
        """Where references are computed: Apple's GPUs have no float64."""
        return "cpu" if self.device == "mps" else self.device

    def exact(self, tensor: torch.Tensor) -> torch.Tensor:
        return tensor.to(self.exact_device).double()

    def case(
        self, operation: Callable[..., torch.Tensor], *inputs: torch.Tensor, waits_each_run: bool = False
    ) -> Case:
        tolerance = 2e-3 if inputs[0].dtype == torch.float16 else 1e-4
        expected = operation(*map(self.exact, inputs))
        return Case(lambda: operation(*inputs), expected, tolerance, waits_each_run)

    def sample(self, case: Case, repetitions: int) -> float:
        """Seconds for one of `repetitions` runs issued back to back, with one wait at the end."""
        start = time.perf_counter()
        for _ in range(repetitions):
            case.run()
        getattr(torch, self.device).synchronize()
        return (time.perf_counter() - start) / repetitions

    def measure(self, case: Case) -> dict[str, float]:
        error = float((self.exact(case.run()) - case.expected).abs().max() / case.expected.abs().max())
        if not error <= case.tolerance:
            raise ValueError(f"wrong output: relative error {error:.1e}")
        latency_samples = LATENCY_SAMPLES if case.waits_each_run else 0
        return {**median_time(lambda runs: self.sample(case, runs), latency_samples), "error": error}


def fused_chain(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    return torch.tanh(x * y + x) * y + 1


def layer_norm(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.layer_norm(x, weight.shape, weight, bias, eps=1e-5)


def convolution(bench: Bench, dtype: torch.dtype, channels: int) -> Case:
    x, planes = bench.normal(*IMAGES).to(dtype), bench.size(128)
    weights = torch.randn(planes, bench.size(channels), 3, 3, device=bench.device, dtype=dtype)
    groups = planes // bench.size(channels)
    return bench.case(lambda x, w: torch.nn.functional.conv2d(x, w, padding=1, groups=groups), x, weights)


def weight_gradient(x: torch.Tensor, gradient: torch.Tensor) -> torch.Tensor:
    return torch.nn.grad.conv2d_weight(x, (x.shape[1], x.shape[1], 3, 3), gradient, padding=1)


def index_add(bench: Bench) -> Case:
    table, rows = bench.normal(1 << 15, 512), bench.normal(1 << 16, 512)
    indices = torch.randint(len(table), (len(rows),), device=bench.device)
    return bench.case(lambda table, rows: table.index_add(0, indices.to(table.device), rows), table, rows)


def attention(bench: Bench, dtype: torch.dtype, causal: bool = False) -> Case:
    def attend(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=causal)

    return bench.case(attend, *(bench.normal(4, 16, 2048, 64).to(dtype) for _ in range(3)))


def resnet(bench: Bench) -> Case:
    from transformers import ResNetConfig, ResNetForImageClassification

    model = ResNetForImageClassification(ResNetConfig(num_labels=1000)).eval().to(bench.device)
    images = torch.randn(bench.size(32), 3, 224, 224, device=bench.device)
    expected = copy.deepcopy(model).to(bench.exact_device).double()(bench.exact(images)).logits
    return Case(lambda: model(images).logits, expected)


def small_ops(bench: Bench) -> Case:
    def chain(x: torch.Tensor, rotation: torch.Tensor) -> torch.Tensor:
        for _ in range(1000):
            x = x @ rotation
        return x

    # An orthogonal factor keeps a thousand products from overflowing or vanishing.
    rotation = torch.linalg.qr(torch.randn(64, 64)).Q.contiguous().to(bench.device)
    return bench.case(chain, torch.randn(64, 64, device=bench.device), rotation, waits_each_run=True)


def minilm(bench: Bench, batch: int) -> Case:
    # Imported here because it takes seconds and the other cases run without it.
    from transformers import BertConfig, BertModel

    config = BertConfig(hidden_size=384, num_hidden_layers=6, num_attention_heads=12, intermediate_size=1536)
    model = BertModel(config, add_pooling_layer=False).eval()
    ids = torch.randint(config.vocab_size, (bench.size(batch), bench.size(128)))

    def forward(model: torch.nn.Module, device: str) -> Callable[[], torch.Tensor]:
        model, tokens = model.to(device), ids.to(device)
        mask = torch.ones_like(tokens)
        return lambda: model(input_ids=tokens, attention_mask=mask).last_hidden_state

    expected = forward(copy.deepcopy(model).double(), bench.exact_device)()
    return Case(forward(model, bench.device), expected, waits_each_run=True)


CASES: dict[str, Callable[[Bench], Case]] = {
    "add": lambda b: b.case(torch.add, b.normal(1 << 26), b.normal(1 << 26)),
    "fused_chain": lambda b: b.case(fused_chain, b.normal(1 << 26), b.normal(1 << 26)),
    # Positive terms, since the relative error of a sum near zero says nothing.
    "sum": lambda b: b.case(torch.sum, b.uniform(1 << 26)),
    "sum_rows": lambda b: b.case(lambda x: x.sum(1), b.uniform(16384, 4096)),
    "sum_columns": lambda b: b.case(lambda x: x.sum(0), b.uniform(16384, 4096)),
    "softmax": lambda b: b.case(lambda x: x.softmax(-1), b.normal(16384, 4096)),
    "layer_norm": lambda b: b.case(layer_norm, b.normal(16384, 4096), b.normal(4096), b.normal(4096)),
    "transpose": lambda b: b.case(lambda x: x.t().contiguous(), b.normal(16384, 4096)),
    "scan_f32": lambda b: b.case(lambda x: x.cumsum(0), b.uniform(1 << 26)),
    "top_100": lambda b: b.case(lambda x: x.topk(100).values, b.normal(1 << 26)),
    "small_ops": small_ops,
    "gemm_f32": lambda b: b.case(torch.matmul, b.normal(4096, 4096), b.normal(4096, 4096)),
    "gemm_f32_nt": lambda b: b.case(torch.matmul, b.normal(4096, 4096), b.normal(4096, 4096).t()),
    "gemm_f32_1024": lambda b: b.case(torch.matmul, b.normal(1024, 1024), b.normal(1024, 1024)),
    "gemm_f32_ragged": lambda b: b.case(torch.matmul, b.normal(4095, 4093), b.normal(4093, 4097)),
    "gemm_f32_batched": lambda b: b.case(torch.matmul, b.normal(768, 128, 64), b.normal(768, 64, 128)),
    "gemm_f32_skinny": lambda b: b.case(torch.matmul, b.normal(16, 4096), b.normal(4096, 4096)),
    "gemv_f32": lambda b: b.case(torch.matmul, b.normal(1, 4096), b.normal(14336, 4096).t()),
    "gemm_f16": lambda b: b.case(torch.matmul, b.normal(4096, 4096).half(), b.normal(4096, 4096).half()),
    "gemm_f16_ragged": lambda b: b.case(
        torch.matmul, b.normal(4095, 4093).half(), b.normal(4093, 4097).half()
    ),
    "gemm_f64": lambda b: b.case(torch.matmul, b.normal(2048, 2048).double(), b.normal(2048, 2048).double()),
    "conv_f32": lambda b: convolution(b, torch.float32, 128),
    "conv_f16": lambda b: convolution(b, torch.float16, 128),
    "conv_depthwise": lambda b: convolution(b, torch.float32, 1),
    "conv_weight_gradient": lambda b: b.case(weight_gradient, b.normal(*IMAGES), b.normal(*IMAGES)),
    "max_pool": lambda b: b.case(lambda x: torch.nn.functional.max_pool2d(x, 3, 2, 1), b.normal(*IMAGES)),
    "argsort": lambda b: b.case(lambda x: x.sort(stable=True).values, b.normal(1 << 26)),
    "argsort_rows": lambda b: b.case(lambda x: x.sort(stable=True).values, b.normal(16384, 4096)),
    "argmax_rows": lambda b: b.case(lambda x: x.argmax(1), b.normal(16384, 4096)),
    "index_add": index_add,
    "minilm_b1": lambda b: minilm(b, 1),
    "minilm_b64": lambda b: minilm(b, 64),
    "attention_f32": lambda b: attention(b, torch.float32),
    "attention_f16": lambda b: attention(b, torch.float16),
    "attention_f16_causal": lambda b: attention(b, torch.float16, causal=True),
    "resnet50_b32": resnet,
}


def find_gpu() -> str:
    if torch.cuda.is_available():
        return "cuda"
    if torch.backends.mps.is_available():
        return "mps"
    # Falling back would file CPU times under the GPU's name.
    sys.exit("PyTorch sees no GPU")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="FILTER", help="run cases whose name contains this")
    parser.add_argument("--device", choices=["cuda", "mps", "cpu"], help="default: the GPU")
    parser.add_argument("--small", action="store_true", help="shrink the cases, to check this script")
    arguments = parser.parse_args()
    bench = Bench(arguments.device or find_gpu(), arguments.small)

    # Hold PyTorch to our arithmetic: no TF32, and f16 products summed in f32 throughout.
    torch.set_float32_matmul_precision("highest")
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False

    failed = False
    for name, prepare in CASES.items():
        if arguments.filters and not any(part in name for part in arguments.filters):
            continue
        torch.manual_seed(0)
        try:
            with torch.inference_mode():
                result = bench.measure(prepare(bench))
        except (ImportError, RuntimeError, ValueError) as error:
            print(f"torch: {name}: {error}", file=sys.stderr)
            failed = True
        else:
            print(json.dumps({"case": name, "impl": "torch", **result, "version": torch.__version__}))
            sys.stdout.flush()
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
