"""Draws each kernel's ratio to the faster OpenCL."""

import matplotlib.pyplot as plt


def draw(ratios, held_out, path):
    names = sorted(ratios, key=ratios.get)
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "hsapy", "font.size": 8}
    figure, axes = plt.subplots(figsize=(9, 4), layout="constrained")
    for label, colour, is_new in (("tuned on", "#4477aa", False), ("written after tuning", "#ee7733", True)):
        own = {place: ratios[name] for place, name in enumerate(names) if (name in held_out) == is_new}
        axes.bar(list(own), [ratio - 1 for ratio in own.values()], bottom=1, color=colour, label=label)
    axes.set_yscale("log", base=2)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set_xticks(range(len(names)), names, rotation=90)
    axes.set(ylabel="gfx1100 code: times the faster OpenCL", xlim=(-1, len(names)))
    axes.axhline(1, color="black", linewidth=0.8)
    axes.legend(frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})
