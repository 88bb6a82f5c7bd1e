"""The Snakemake workflow, on this machine and on a real Slurm."""

import fcntl
import json
import os
import subprocess
import sys
import zlib
from pathlib import Path

import pytest
import slurm
from cohorts import contents, gel_rows, statuses, write_manifest

pytestmark = pytest.mark.skipif("BIOKERN_WORKFLOW" not in os.environ, reason="./run workflow runs these")

WORKFLOW = Path(__file__).resolve().parents[2] / "workflow"


class Study:
    """A batch and an alignment, in a folder whose name a shell would take apart."""

    def __init__(self, biokern, work):
        self.biokern, self.work = biokern, work
        self.data = work / 'it\'s $(touch ran) `touch ran` "a study"'
        self.rows = gel_rows(biokern, self.data, 6)
        self.manifest = write_manifest(self.data / "cohort {1}.csv", self.rows)
        biokern("simulate", "sequences", "--pairs", 9, "-o", self.data / "reads")
        self.sequences = self.data / "reads/query.fa", self.data / "reads/target.fa"
        self.out, self.alignments = self.data / "out", self.data / "all.sam"

    def command(self, profile, align_flags, *flags):
        settings = {"manifest": self.manifest, "output": self.out, "alignments": self.alignments, "shards": 2}
        settings |= {"query": self.sequences[0], "target": self.sequences[1], "align_flags": align_flags}
        settings["biokern"] = self.biokern.path
        words = [sys.executable, "-m", "snakemake", "--directory", self.work, "--snakefile", WORKFLOW / "Snakefile"]
        words += ["--profile", WORKFLOW / "profiles" / profile, *flags]
        (self.work / "settings.json").write_text(json.dumps(settings, default=str))
        return [*words, "--configfile", self.work / "settings.json"]

    def assert_as_one_process(self, align_flags):
        self.biokern("batch", self.manifest, "-o", self.work / "alone", "--allow-failures")
        assert contents(self.out) == contents(self.work / "alone")
        assert self.alignments.read_text() == self.biokern("align", *self.sequences, *align_flags.split()).stdout
        assert not list(self.work.rglob("ran"))


def test_the_local_profile_follows_failures_and_changes(biokern, tmp_path):
    study = Study(biokern, tmp_path)
    (study.data / "gel3").rename(study.data / "late")
    assert subprocess.run(study.command("local", "--format sam"), timeout=600).returncode == 1
    assert statuses(study.out)["g3"] == "failed"
    study.assert_as_one_process("--format sam")

    (study.data / "late").rename(study.data / "gel3")
    subprocess.run(study.command("local", "--format sam --paired"), timeout=600, check=True)
    assert set(statuses(study.out).values()) == {"done"}
    study.assert_as_one_process("--format sam --paired")

    write_manifest(study.manifest, [*study.rows, study.rows[0] | {"id": "added"}])
    merged = study.alignments.stat().st_mtime_ns
    subprocess.run(study.command("local", "--format sam --paired"), timeout=600, check=True)
    assert statuses(study.out)["added"] == "done"
    assert study.alignments.stat().st_mtime_ns == merged

    biokern("simulate", "sequences", "--pairs", 5, "--seed", 2, "-o", study.data / "reads")
    subprocess.run(study.command("local", "--format sam --paired"), timeout=600, check=True)
    study.assert_as_one_process("--format sam --paired")


def test_alignments_are_never_stale_from_another_working_folder(biokern, tmp_path):
    study = Study(biokern, tmp_path)
    subprocess.run(study.command("local", "--format sam"), timeout=600, check=True)
    biokern("simulate", "sequences", "--pairs", 5, "--seed", 2, "-o", study.data / "reads")
    study.work = tmp_path / "other"
    study.work.mkdir()
    subprocess.run(study.command("local", "--format sam"), timeout=600, check=True)
    study.assert_as_one_process("--format sam")


def test_slurm_retries_a_killed_job_and_ends_as_one_process_does(biokern, tmp_path, tmp_path_factory):
    study = Study(biokern, tmp_path)
    (study.out / ".batch").mkdir(parents=True)
    # Without accounting there is no sacct. The plugin remarks that it cannot guess an account, and goes on.
    flags = ["--slurm-status-command=squeue", "--slurm-init-seconds-before-status-checks=1"]
    flags += ["--seconds-between-status-checks=1"]
    with slurm.Cluster() as cluster, (study.out / ".batch/locks").open("a") as locks:
        # Holding the lock of its last row keeps shard 0 running until it is killed.
        fcntl.lockf(locks, fcntl.LOCK_EX, 1, zlib.crc32(b"g4") >> 2)
        cluster.boot(tmp_path_factory.mktemp("slurm"))
        snakemake = cluster.start(*study.command("slurm", "--format sam", *flags))

        def jobs():
            lines = cluster.ask("squeue", "-h", "--states=all", "-O", "JobID:|,State:|,tres-per-job:|,Comment:")
            return [line.strip().split("|") for line in lines]

        def half_done():
            assert snakemake.poll() is None
            assert "FAILED" not in [state for _, state, _, _ in jobs()]
            return all((study.out / name).exists() for name in ("g0", "g2"))

        slurm.wait_for(half_done, "result")
        (victim,) = [job for job, _, _, rule in jobs() if rule == "rule_batch_shard_wildcards_0"]
        first = (study.out / "g0/result.json").read_bytes()
        cluster.ask("scancel", "--signal=KILL", victim)
        slurm.wait_for(lambda: [victim, "CANCELLED"] in [job[:2] for job in jobs()], "cancelled job")
        assert not (study.out / "g4").exists()
        locks.close()

        assert snakemake.wait(600) == 0
        ended = jobs()
        assert sorted(state for _, state, _, _ in ended) == ["CANCELLED"] + 4 * ["COMPLETED"]
        assert all("gpu:1" in request for _, _, request, _ in ended)
    assert not cluster.processes()
    assert (study.out / "g0/result.json").read_bytes() == first
    study.assert_as_one_process("--format sam")
