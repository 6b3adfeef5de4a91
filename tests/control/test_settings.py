import os

import pytest

import hsapy.cores


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu.max": "250000 100000"}, 3),
        ({"cpu.max": "1600000 100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": "150000", "cpu/cpu.cfs_period_us": "100000"}, 2),
        ({"cpu/job/cpu.cfs_quota_us": "300000", "cpu/job/cpu.cfs_period_us": "100000"}, 3),
        ({"ci/cpu.max": "400000 100000", "ci/step/cpu.max": "600000 100000", "other/cpu.max": "1000 100000"}, 4),
    ],
)
def test_a_containers_quota_limits_the_cores(monkeypatch, tmp_path, files, cores):
    (tmp_path / "cgroup").write_text("3:cpuset:/other\n2:cpu,cpuacct:/job\n0::/ci/step\n")
    monkeypatch.setattr(hsapy.cores, "CGROUPS", str(tmp_path / "cgroup"))
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(hsapy.cores, "CGROUP_ROOT", str(tmp_path))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8))
    assert hsapy.cores.usable_cores() == cores
