"""snippets.py PAGE: runs a page's Python snippets in order, and pickles what each one defines.

Snippets for DALI are left to their own test, since it is seldom installed.
"""

import pickle
import re
import sys
from pathlib import Path

KEPT = ("theirs", "ours", "images", "labels", "small", "stats", "blurred", "batch", "result")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


def is_for_dali(code):
    return "nvidia.dali" in code


def on_host(value):
    """Arrays of any library and device as NumPy's, and a ragged batch as a list of them."""
    if hasattr(value, "errors"):
        return [on_host(sample) for sample in value]
    if isinstance(value, list | tuple):
        return list(map(on_host, value))
    return value.to("cpu").numpy()


def for_this_machine(code):
    """PyTorch cannot use the stand-in driver, so with no real GPU its loaders run on the CPU."""
    if 'framework="torch"' not in code:
        return code
    import torch

    return code if torch.cuda.is_available() else code.replace('device="gpu"', 'device="cpu"')


if __name__ == "__main__":
    page, names, results = Path(sys.argv[1]), {}, []
    for number, code in enumerate(blocks(page, "python")):
        if is_for_dali(code):
            continue
        earlier = dict(names)
        exec(compile(for_this_machine(code), f"{page.name}, snippet {number}", "exec"), names)
        defined = [name for name in KEPT if names.get(name) is not earlier.get(name)]
        results.append({name: on_host(names[name]) for name in defined})
    Path("results.pickle").write_bytes(pickle.dumps(results))
