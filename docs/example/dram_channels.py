"""How many DRAM channels does ResNet-50 need? Writes dram_channels.png in the working folder."""

import matplotlib.pyplot as plt

import millrace

# A study is a dict with the keys of a study file. Each point becomes a row of the frame.
study = {
    "config": "generic",
    "workloads": ["resnet50"],
    "sweep": {"dram.channels": [1, 2, 4, 8], "cores.count": [2, 8]},
}
points = millrace.sweep(study, out="dram-channels")
times = points.pivot(index="dram.channels", columns="cores.count", values="time_ns") / 1000
print(times.round())

# One point in depth: which operations wait longest with a single channel, and for what?
result = millrace.run("generic", "resnet50", set={"dram.channels": 1, "cores.count": 8})
ops = millrace.frame(result, "ops").set_index("name")
waits = ops.filter(like="critical_path_ns.").rename(columns=lambda key: key.split(".")[1]) / 1000
slowest = waits.loc[waits.sum(axis="columns").nlargest(8).index]

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.6), layout="constrained")
times.plot(ax=left, marker="o", xticks=times.index, ylim=(0, None))
left.set(title="ResNet-50 on generic", xlabel="DRAM channels", ylabel="Time (µs)")
left.legend(title="Cores")
slowest.loc[:, slowest.max() > 1].plot.barh(ax=right, stacked=True)
right.set(title="Slowest operations, 8 cores and 1 channel", xlabel="Critical path (µs)", ylabel="")
right.invert_yaxis()
figure.savefig("dram_channels.png")
