"""PyTorch's side of the operator benchmark.

Arguments: DEVICE THREADS CALLS_PER_SAMPLE
Each line of input is a request with tabs between its words, and is answered with one line. A request
that ends with a dtype and a length is followed by those elements' bytes.
"""
import fcntl
import json
import math
import sys
import time
import warnings

# The warning about a missing NumPy, which is not needed here.
warnings.filterwarnings("ignore", message=".*NumPy.*")
import torch

device, threads, calls = torch.device(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
if device.type == "cuda":
    torch.cuda.set_device(device)
else:
    torch.set_num_threads(threads)
torch.set_grad_enabled(False)
torch.backends.cuda.matmul.allow_tf32 = False
torch.backends.cudnn.allow_tf32 = False
torch.backends.cudnn.benchmark = True
tensors = {}
# Results of half a gigabyte come through this pipe.
if hasattr(fcntl, "F_SETPIPE_SZ"):
    fcntl.fcntl(sys.stdin, fcntl.F_SETPIPE_SZ, 1 << 20)


def receive(dtype, length):
    dtype = getattr(torch, dtype)
    data = bytearray(int(length) * dtype.itemsize)
    sys.stdin.buffer.readinto(data)
    return torch.frombuffer(data, dtype=dtype).to(device)


def function(expression, names):
    return eval(f"lambda: {expression}", {"torch": torch, "F": torch.nn.functional, **names})


def define(name, shape, dtype, length):
    shape, pattern = json.loads(shape), receive(dtype, length)
    count = math.prod(shape)
    tensors[name] = pattern.repeat(math.ceil(count / len(pattern)))[:count].reshape(shape)


def widened(x):
    return x.cdouble() if x.is_complex() else x.double()


def error(expression, dtype, length):
    got = widened(receive(dtype, length))
    wide = {name: widened(x) if x.is_floating_point() or x.is_complex() else x for name, x in tensors.items()}
    expected = widened(function(expression, wide)())
    return ((got - expected.reshape(got.shape)).abs().max() / expected.abs().max()).item()


def sample(call):
    if device.type == "cpu":
        start = time.perf_counter()
        call()
        return 1e3 * (time.perf_counter() - start)
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    call()
    start.record()
    for _ in range(calls):
        call()
    end.record()
    end.synchronize()
    return start.elapsed_time(end) / calls


def times(expression, samples):
    call = function(expression, tensors)
    call()
    taken = [sample(call) for _ in range(int(samples))]
    # OpenMP's threads spin for a while after their work, and must not take the other side's cores.
    if device.type == "cpu":
        time.sleep(0.02)
    return " ".join(map(str, taken))


REQUESTS = {"version": lambda: torch.__version__, "define": define, "error": error, "time": times,
            "forget": tensors.clear}
for line in sys.stdin.buffer:
    request, *words = line.decode().rstrip("\n").split("\t")
    print(REQUESTS[request](*words), flush=True)
