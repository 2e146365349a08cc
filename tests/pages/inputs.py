"""Workloads and studies that take next to no time."""

FORMULAS = ["=1+1", "+A1", "-2", "@SUM(A1)", '"=1+1"']
MARKUP = "<img src=x>&amp;"
NAMES = [*FORMULAS, MARKUP, 'tab\t=1,"2"\nline\x01', *(f"load{i}." for i in range(32))]

# A second core gains nothing, but is an objective's best. So the front of three objectives has
# points that are beaten in the first two.
STUDY = {
    "config": "generic",
    "workloads": ["loads.json"],
    "sweep": {"fabric.width": ["1 B", "2 B", "4 B"], "cores.count": [1, 2], "l2.banks": [4, 8]},
    "objectives": {"time_ns": "min", "fabric.width": "min", "energy_pj": "max"},
}


def tensor(memory, *shape):
    return {"shape": shape, "dtype": "i8", "in": memory}


def loads(names, step=64):
    """Returns a trace with a load of each name, each larger than the last, and then a product."""
    sizes = [step * (i + 1) for i in range(len(names))]
    copies = [
        {"op": "copy", "name": name, "from": f"far[:{size}]", "to": f"near[:{size}]"}
        for name, size in zip(names, sizes)
    ]
    return {
        "tensors": {
            "far": tensor("dram", sizes[-1]),
            "near": tensor("l1:0", sizes[-1]),
            "m": tensor("dram", 32, 32),
            "p": tensor("dram", 32, 32),
        },
        "ops": [*copies, {"op": "matmul", "name": "product", "a": "m", "b": "m", "to": "p"}],
    }
