"""pixfeed as a guest in a process: import, threads, forks, signals and exit."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from compare import assert_each_same, pillow
from processes import finish, output_of, start
from samples import for_the_cpu, jpeg, random_jpeg
from torchvision.transforms.v2 import functional as F

import pixfeed as pf
from pixfeed import ops

LOADER = """
import threading
def make_loader(device=sys.argv[2], **options):
    options = dict(batch_size=4, device=device, framework=None, **options)
    return pf.Loader(pf.ImageFolder(sys.argv[1]), T.RandomResizedCrop(16), **options)
"""


def test_import_starts_nothing():
    program = """
        print(len(os.listdir("/proc/self/task")))
        print([line for line in open("/proc/self/maps") if "cuda" in line.rpartition("/")[2]])
        print(sorted({"torch", "jax", "cupy", "PIL", "numpy"} & set(sys.modules)))
    """
    assert output_of(program).splitlines() == ["1", "[]", "[]"]


def test_numpy_is_the_only_package_needed(folder, device):
    program = """
        sys.modules.update(dict.fromkeys(["torch", "torchvision", "PIL", "cv2", "jax", "cupy"]))
        dataset = pf.ImageFolder(sys.argv[1])
        ((images, labels),) = pf.Loader(dataset, T.Resize((8, 9)), 64, device=sys.argv[2])
        print(type(images).__name__, images.shape, labels.sum())
        try:
            pf.Loader(dataset, framework="torch")
        except ImportError as error:
            print(error)
    """
    batch, error = output_of(program, folder, device).splitlines()
    assert batch == f"ndarray (37, 8, 9, 3) {sum(range(37))}"
    assert error.startswith("framework is 'torch', which cannot be imported")


def test_a_machine_without_a_driver(folder, tmp_path):
    program = """
        dataset = pf.ImageFolder(sys.argv[1])
        path = dataset[0][0]
        for call in (
            lambda: pf.decode(path, "gpu"),
            lambda: pf.decode(path).to("cuda:0"),
            lambda: pf.Loader(dataset, device="gpu", framework=None),
        ):
            try:
                call()
            except pf.DeviceError as error:
                print(error)
        print(pf.decode(path, "auto").device, pf.Loader(dataset, framework=None).device)
    """
    driver = str(tmp_path / "libcuda.so.1")
    *errors, automatic = output_of(program, folder, PIXFEED_CUDA_DRIVER=driver).splitlines()
    assert ["driver is not installed" in error and driver in error for error in errors] == [
        True
    ] * 3
    assert automatic == "cpu cpu"


def test_threads_follow_the_affinity(folder):
    program = """
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        loader = pf.Loader(pf.ImageFolder(sys.argv[1]), device="cpu", framework=None)
        print(pf.device_info("cpu").threads, loader.stats()["threads"])
    """
    assert output_of(program, folder) == "1 1"


def test_a_dropped_loader_ends_its_threads(folder, device):
    program = """
import contextlib, time
def threads():
    names = {}
    for thread in os.listdir("/proc/self/task"):
        with contextlib.suppress(OSError), open(f"/proc/self/task/{thread}/comm") as name:
            names[thread] = name.read()
    return {thread for thread in names if names[thread].startswith("pxf-")}
list(make_loader())
before = threads()
for batch in make_loader(num_threads=8):
    print(len(threads() - before) >= 8)
    break
while threads() - before:  # a joined thread stays listed for a moment
    time.sleep(0.01)
print(batch[0].to("cpu").shape)
"""
    assert output_of(LOADER + program, folder, device) == "True\n(4, 16, 16, 3)"


@pytest.mark.parametrize(
    "ending",
    [
        "loader = make_loader()",
        "batches = iter(make_loader()); kept = next(batches)",
        "loader = make_loader(); loader.cycle = loader, next(iter(loader))[0].__dlpack__()",
        "import numpy; kept = pf.as_tensor(numpy.zeros((2, 2), 'uint8')).to(sys.argv[2])",
        """
started = threading.Event()
def consume():
    loader = make_loader()
    while True:
        for batch in loader:
            started.set()
consumer = threading.Thread(target=consume, daemon=True)
import atexit
atexit.register(consumer.join)  # runs after pixfeed's own handler
consumer.start()
started.wait()
""",
    ],
    ids=["unused", "mid-epoch", "in a cycle", "a wrapped array", "in a daemon thread"],
)
def test_the_interpreter_exits_cleanly(folder, device, ending):
    assert output_of(f"{LOADER}{ending}\nprint('end')", folder, device) == "end"


def test_ctrl_c_ends_an_endless_loop(folder, device):
    program = """
loader = make_loader(num_threads=1)
while True:
    for batch in loader:
        if loader.stats()["batches"] == 3:
            print("running")
"""
    process = start(LOADER + program, folder, device)
    assert process.stdout.readline() == "running\n"
    process.send_signal(signal.SIGINT)
    assert finish(process)[1].endswith("KeyboardInterrupt\n")
    assert process.returncode == -signal.SIGINT


def test_ctrl_c_interrupts_a_wait_and_abandons_the_batch(tmp_path, device):
    """The batch is a tenth of a terapixel, and would outlast the guard against hangs."""
    blank = np.zeros((3000, 3000, 3), np.uint8)
    (tmp_path / "0.jpg").write_bytes(for_the_cpu(jpeg(blank, "444", progressive=True)))
    for index in range(1, 12_000):
        os.link(tmp_path / "0.jpg", tmp_path / f"{index}.jpg")
    program = """
        import signal
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        dataset = pf.ImageFolder(sys.argv[1])
        options = dict(device=sys.argv[2], framework=None, num_threads=1, prefetch=1)
        batches = iter(pf.Loader(dataset, T.CenterCrop(1), len(dataset), **options))
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.3)
            next(batches)
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert output_of(program, tmp_path, device) == "interrupted"


def test_a_pipe_named_like_an_image_does_not_hang(tmp_path):
    os.mkfifo(tmp_path / "pipe.jpg")
    program = "print(pf.decode(sys.argv[1:], on_error='keep').errors[0].kind)"
    assert output_of(program, tmp_path / "pipe.jpg") == "io"


def test_after_a_fork_the_cpu_works_and_the_gpu_says_why_not(folder):
    program = """
paths = [path for path, _ in pf.ImageFolder(sys.argv[1])]
def pixels(batch):
    return batch.to("cpu").numpy().tobytes()
def crops():
    return pixels(T.RandomResizedCrop(8)(paths))
resize = T.Resize((8, 8))
on_gpu, inherited = resize(paths, device="gpu"), make_loader()
expected = pixels(resize(paths)), pixels(next(iter(make_loader("cpu")))[0])
if os.fork() == 0:
    print(expected == (pixels(resize(paths)), pixels(next(iter(make_loader("cpu")))[0])))
    for call in (
        lambda: pf.decode(paths, "gpu"),
        lambda: resize(on_gpu),
        lambda: on_gpu.to("cpu"),
        make_loader,
        lambda: next(iter(inherited)),
    ):
        try:
            call()
        except (pf.DeviceError, ValueError) as error:
            print("fork" in str(error) or error)
    print(hash(crops()))
    sys.exit()
print(os.wait()[1], pixels(on_gpu) == expected[0], len(list(inherited)))
print(hash(crops()))
"""
    *child, child_crops, parent, crops = output_of(LOADER + program, folder, "gpu").splitlines()
    assert child == ["True"] * 6
    assert parent == "0 True 10"
    assert child_crops != crops


def test_calls_from_many_threads(folder, device):
    rng = np.random.default_rng(0)
    files = [random_jpeg(rng, most=40) for _ in range(48)]
    dataset = pf.ImageFolder(folder)

    def work(index):
        with pytest.raises(pf.DecodeError, match=rf"missing{index}\.jpg"):
            pf.decode(folder / f"missing{index}.jpg", device)
        own = files[index : index + 3]
        resized = ops.resize(pf.decode(own, device), (9, index + 1))
        assert_each_same(resized, [F.resize(pillow(file), [9, index + 1]) for file in own])
        loader = pf.Loader(dataset, device=device, framework=None, rank=index % 37, world_size=37)
        assert_each_same(next(iter(loader))[0], [pillow(dataset[index % 37][0])])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(len(files))))


def test_threads_may_share_a_pass(folder, device):
    batches = iter(pf.Loader(pf.ImageFolder(folder), device=device, framework="numpy"))
    with ThreadPoolExecutor(4) as pool:
        shares = pool.map(lambda _: [int(labels[0]) for _, labels in batches], range(4))
        assert sorted(label for share in shares for label in share) == list(range(37))
